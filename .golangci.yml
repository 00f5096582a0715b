version: "2"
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
      # The floors of docs/architecture.md. Each rule denies a package to all that stand below it or to its left.
      rules:
        unit:
          files: ["**/internal/diag/**"]
          deny: [{pkg: github.com/weir/weir/internal/unit}]
        disk:
          files: ["**/internal/{diag,unit}/**"]
          deny: [{pkg: github.com/weir/weir/internal/disk}]
        object:
          files: ["**/internal/{diag,unit,disk}/**"]
          deny: [{pkg: github.com/weir/weir/internal/object}]
        batch:
          files: ["**/internal/{diag,unit,disk}/**"]
          deny: [{pkg: github.com/weir/weir/internal/batch}]
        document:
          files: ["**/internal/{diag,unit,disk,batch}/**"]
          deny: [{pkg: github.com/weir/weir/internal/document}]
        syntax:
          files: ["**/internal/{diag,unit,disk,batch,document}/**"]
          deny: [{pkg: github.com/weir/weir/internal/syntax}]
        synopsis:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax}/**"]
          deny: [{pkg: github.com/weir/weir/internal/synopsis}]
        matrix:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis}/**"]
          deny: [{pkg: github.com/weir/weir/internal/matrix}]
        algebra:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix}/**"]
          deny: [{pkg: github.com/weir/weir/internal/algebra}]
        ml:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra}/**"]
          deny: [{pkg: github.com/weir/weir/internal/ml}]
        expr:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml}/**"]
          deny: [{pkg: github.com/weir/weir/internal/expr}]
        slurm:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr}/**"]
          deny: [{pkg: github.com/weir/weir/internal/slurm}]
        network:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm}/**"]
          deny: [{pkg: github.com/weir/weir/internal/network}]
        search:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network}/**"]
          deny: [{pkg: github.com/weir/weir/internal/search}]
        hardware:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search}/**"]
          deny: [{pkg: github.com/weir/weir/internal/hardware}]
        store:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware}/**"]
          deny: [{pkg: github.com/weir/weir/internal/store}]
        gp:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store}/**"]
          deny: [{pkg: github.com/weir/weir/internal/gp}]
        online:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp}/**"]
          deny: [{pkg: github.com/weir/weir/internal/online}]
        forecast:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online}/**"]
          deny: [{pkg: github.com/weir/weir/internal/forecast}]
        vitals:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast}/**"]
          deny: [{pkg: github.com/weir/weir/internal/vitals}]
        cost:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals}/**"]
          deny: [{pkg: github.com/weir/weir/internal/cost}]
        format:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost}/**"]
          deny: [{pkg: github.com/weir/weir/internal/format}]
        topology:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format}/**"]
          deny: [{pkg: github.com/weir/weir/internal/topology}]
        connector:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology}/**"]
          deny: [{pkg: github.com/weir/weir/internal/connector}]
        table:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector}/**"]
          deny: [{pkg: github.com/weir/weir/internal/table}]
        quality:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table}/**"]
          deny: [{pkg: github.com/weir/weir/internal/quality}]
        process:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality}/**"]
          deny: [{pkg: github.com/weir/weir/internal/process}]
        operator:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process}/**"]
          deny: [{pkg: github.com/weir/weir/internal/operator}]
        predict:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator}/**"]
          deny: [{pkg: github.com/weir/weir/internal/predict}]
        workflow:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict}/**"]
          deny: [{pkg: github.com/weir/weir/internal/workflow}]
        plan:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow}/**"]
          deny: [{pkg: github.com/weir/weir/internal/plan}]
        dialect:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan}/**"]
          deny: [{pkg: github.com/weir/weir/internal/dialect}]
        sql:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect}/**"]
          deny: [{pkg: github.com/weir/weir/internal/sql}]
        infore:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql}/**"]
          deny: [{pkg: github.com/weir/weir/internal/infore}]
        engine:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore}/**"]
          deny: [{pkg: github.com/weir/weir/internal/engine}]
        platform:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine}/**"]
          deny: [{pkg: github.com/weir/weir/internal/platform}]
        rewrite:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform}/**"]
          deny: [{pkg: github.com/weir/weir/internal/rewrite}]
        sample:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite}/**"]
          deny: [{pkg: github.com/weir/weir/internal/sample}]
        estimate:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample}/**"]
          deny: [{pkg: github.com/weir/weir/internal/estimate}]
        optimizer:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate}/**"]
          deny: [{pkg: github.com/weir/weir/internal/optimizer}]
        learn:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer}/**"]
          deny: [{pkg: github.com/weir/weir/internal/learn}]
        steer:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn}/**"]
          deny: [{pkg: github.com/weir/weir/internal/steer}]
        tune:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer}/**"]
          deny: [{pkg: github.com/weir/weir/internal/tune}]
        pilot:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune}/**"]
          deny: [{pkg: github.com/weir/weir/internal/pilot}]
        bench:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot}/**"]
          deny: [{pkg: github.com/weir/weir/internal/bench}]
        draw:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench}/**"]
          deny: [{pkg: github.com/weir/weir/internal/draw}]
        page:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw}/**"]
          deny: [{pkg: github.com/weir/weir/internal/page}]
        service:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page}/**"]
          deny: [{pkg: github.com/weir/weir/internal/service}]
        server:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service}/**"]
          deny: [{pkg: github.com/weir/weir/internal/server}]
        pgwire:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server}/**"]
          deny: [{pkg: github.com/weir/weir/internal/pgwire}]
        cli:
          files: ["**/internal/{diag,unit,disk,batch,document,syntax,synopsis,matrix,algebra,ml,expr,slurm,network,search,hardware,store,gp,online,forecast,vitals,cost,format,topology,connector,table,quality,process,operator,predict,workflow,plan,dialect,sql,infore,engine,platform,rewrite,sample,estimate,optimizer,learn,steer,tune,pilot,bench,draw,page,service,server,pgwire}/**"]
          deny: [{pkg: github.com/weir/weir/internal/cli}]
        simulate:
          files: ["**/internal/**", "**/cmd/**"]
          deny: [{pkg: github.com/weir/weir/internal/simulate}]
        object-stands-on-disk:
          files: ["**/internal/object/**"]
          allow: [$gostd, github.com/aws, github.com/weir/weir/internal/disk, github.com/weir/weir/internal/object]
        search-stands-alone:
          files: ["**/internal/search/**"]
          allow: [$gostd, golang.org/x/sys/cpu, github.com/weir/weir/internal/search]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
  build-tags: [integration]
