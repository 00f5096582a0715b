version: "2"
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
  build-tags: [integration]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [depguard]} # a test may drive its package from above
  settings:
    misspell:
      ignore-rules: [mosquitto]
    depguard:
      rules:
        search-stands-alone:
          files: ["**/internal/search/**"]
          allow: [$gostd, golang.org/x/sys/cpu, github.com/weir/weir/internal/search]
        # The rest is generated from the floors in docs/architecture.md: make generate
        prose:
          files: ["**/internal/version/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/prose, desc: "it stands higher"}]
        diag:
          files: ["**/internal/{version,prose}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/diag, desc: "it stands higher"}]
        unit:
          files: ["**/internal/{version,prose,diag}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/unit, desc: "it stands higher"}]
        retry:
          files: ["**/internal/{version,prose,diag,unit}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/retry, desc: "it stands higher"}]
        disk:
          files: ["**/internal/{version,prose,diag,unit,retry}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/disk, desc: "it stands higher"}]
        object:
          files: ["**/internal/{version,prose,diag,unit,retry,disk}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/object, desc: "it stands higher"}]
        batch:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/batch, desc: "it stands higher"}]
        document:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/document, desc: "it stands higher"}]
        remote:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/remote, desc: "it stands higher"}]
        syntax:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/syntax, desc: "it stands higher"}]
        synopsis:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/synopsis, desc: "it stands higher"}]
        matrix:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/matrix, desc: "it stands higher"}]
        algebra:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/algebra, desc: "it stands higher"}]
        ml:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/ml, desc: "it stands higher"}]
        expr:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/expr, desc: "it stands higher"}]
        slurm:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/slurm, desc: "it stands higher"}]
        network:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/network, desc: "it stands higher"}]
        search:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/search, desc: "it stands higher"}]
        hardware:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/hardware, desc: "it stands higher"}]
        store:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/store, desc: "it stands higher"}]
        gp:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/gp, desc: "it stands higher"}]
        online:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/online, desc: "it stands higher"}]
        forecast:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/forecast, desc: "it stands higher"}]
        vitals:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/vitals, desc: "it stands higher"}]
        cost:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/cost, desc: "it stands higher"}]
        format:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/format, desc: "it stands higher"}]
        topology:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/topology, desc: "it stands higher"}]
        connector:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/connector, desc: "it stands higher"}]
        table:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/table, desc: "it stands higher"}]
        quality:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/quality, desc: "it stands higher"}]
        process:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/process, desc: "it stands higher"}]
        operator:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/operator, desc: "it stands higher"}]
        predict:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/predict, desc: "it stands higher"}]
        workflow:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/workflow, desc: "it stands higher"}]
        plan:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/plan, desc: "it stands higher"}]
        dialect:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/dialect, desc: "it stands higher"}]
        sql:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/sql, desc: "it stands higher"}]
        infore:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/infore, desc: "it stands higher"}]
        load:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/load, desc: "it stands higher"}]
        engine:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/engine, desc: "it stands higher"}]
        platform:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/platform, desc: "it stands higher"}]
        rewrite:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/rewrite, desc: "it stands higher"}]
        sample:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/sample, desc: "it stands higher"}]
        estimate:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/estimate, desc: "it stands higher"}]
        optimizer:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/optimizer, desc: "it stands higher"}]
        learn:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/learn, desc: "it stands higher"}]
        steer:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/steer, desc: "it stands higher"}]
        tune:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/tune, desc: "it stands higher"}]
        pilot:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/pilot, desc: "it stands higher"}]
        bench:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/bench, desc: "it stands higher"}]
        draw:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/draw, desc: "it stands higher"}]
        page:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/page, desc: "it stands higher"}]
        service:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/service, desc: "it stands higher"}]
        server:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/server, desc: "it stands higher"}]
        pgwire:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/pgwire, desc: "it stands higher"}]
        starter:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/starter, desc: "it stands higher"}]
        cli:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter}/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/cli, desc: "it stands higher"}]
        acceptance:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/acceptance, desc: "it serves tests"}]
        floors:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/floors, desc: "it serves tests"}]
        manual:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/manual, desc: "it serves tests"}]
        promise:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/promise, desc: "it serves tests"}]
        shared:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/shared, desc: "it serves tests"}]
        simulate:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/simulate, desc: "it serves tests"}]
        acceptance/fuzztest:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/acceptance/fuzztest, desc: "it serves tests"}]
        acceptance/tiertest:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/acceptance/tiertest, desc: "it serves tests"}]
        object/objecttest:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/object/objecttest, desc: "it serves tests"}]
        operator/pull/pulltest:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/operator/pull/pulltest, desc: "it serves tests"}]
        plan/plantest:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/plan/plantest, desc: "it serves tests"}]
        process/tree/treetest:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{acceptance/fuzztest,acceptance/tiertest,object/objecttest,operator/pull/pulltest,plan/plantest,process/tree/treetest}/**"]
          deny: [{pkg: github.com/weir/weir/internal/process/tree/treetest, desc: "it serves tests"}]
        github-com/twmb/franz-go:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/connector/kafka/**"]
          deny: [{pkg: github.com/twmb/franz-go, desc: "go through connector/kafka"}]
        github-com/eclipse/paho-golang:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/connector/mqtt/**"]
          deny: [{pkg: github.com/eclipse/paho.golang, desc: "go through connector/mqtt"}]
        github-com/aws:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/object/**"]
          deny: [{pkg: github.com/aws, desc: "go through object"}]
        github-com/jackc/pgx:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{table/hot,table/spread,pgwire}/**"]
          deny: [{pkg: github.com/jackc/pgx, desc: "go through table/hot or table/spread or pgwire"}]
        modernc-org/sqlite:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/{store,table/hot}/**"]
          deny: [{pkg: modernc.org/sqlite, desc: "go through store or table/hot"}]
        github-com/goccy/go-yaml:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/document/**"]
          deny: [{pkg: github.com/goccy/go-yaml, desc: "go through document"}]
        github-com/prometheus:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/server/**"]
          deny: [{pkg: github.com/prometheus, desc: "go through server"}]
        github-com/spf13:
          files: ["**/internal/{version,prose,diag,unit,retry,disk,object,batch,document,remote,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,load,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire,starter,cli}/**", "**/cmd/**", "!**/internal/cli/**"]
          deny: [{pkg: github.com/spf13, desc: "go through cli"}]
