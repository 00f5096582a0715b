package hardware

import (
	"bufio"
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Cores is how many cores the process may use, under its affinity, GOMAXPROCS and any control group's quota.
func Cores() float64 { return min(float64(runtime.GOMAXPROCS(0)), quota(os.DirFS("/"))) }

// MemoryBytes is how much memory the process may have, or 0 if that is unknown.
func MemoryBytes() int64 {
	available, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return 0
	}
	return int64(available)
}

// quota returns the strictest limit of the process's control groups and their parents, in cores, or infinity.
func quota(root fs.FS) float64 {
	read := func(name ...string) string {
		text, _ := fs.ReadFile(root, path.Join(name...)) // a file that is not there sets no limit
		return string(text)
	}
	cores := math.Inf(1)
	for line := range strings.Lines(read("proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && !strings.Contains(","+fields[1]+",", ",cpu,") {
			continue
		}
		for group, last := path.Clean("/"+fields[2]), false; !last; group, last = path.Dir(group), group == "/" {
			folder := path.Join("sys/fs/cgroup", fields[1], group)
			limit := cmp.Or(read(folder, "cpu.max"), read(folder, "cpu.cfs_quota_us")+read(folder, "cpu.cfs_period_us"))
			var allowed, period float64
			if n, _ := fmt.Sscan(limit, &allowed, &period); n == 2 && allowed > 0 && period > 0 {
				cores = min(cores, allowed/period)
			}
		}
	}
	return cores
}

// Name identifies this kind of machine: its processor, and the cores that may be used. Machines of one name share their costs.
func Name() string {
	words := strings.FieldsFunc(strings.ToLower(processor()), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' })
	return strings.Join(words, "-") + "-x" + strconv.FormatFloat(Cores(), 'g', 3, 64)
}

func processor() string {
	return cmp.Or(brand(), describe(os.DirFS("/")), runtime.GOOS+" "+runtime.GOARCH)
}

// describe reads the first processor of Linux's list. Virtual machines often share a vague name, so the model's numbers count too.
func describe(root fs.FS) string {
	file, err := root.Open("proc/cpuinfo")
	if err != nil {
		return ""
	}
	defer file.Close()
	facts := map[string]string{}
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), ":")
		facts[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	name := strings.NewReplacer("(R)", "", "(TM)", "", " CPU", "", " Processor", "").Replace(facts["model name"])
	switch {
	case facts["CPU part"] != "":
		return fmt.Sprintf("%s %s %s", runtime.GOARCH, facts["CPU implementer"], facts["CPU part"])
	case facts["model"] != "" && !strings.ContainsAny(name, "0123456789"):
		return fmt.Sprintf("%s %s.%s", name, facts["cpu family"], facts["model"])
	}
	return name
}
