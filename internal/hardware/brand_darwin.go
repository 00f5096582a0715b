package hardware

import "syscall"

func brand() string {
	name, _ := syscall.Sysctl("machdep.cpu.brand_string") // without it, the architecture is the name
	return name
}
