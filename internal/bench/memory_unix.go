//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMemory(ended *os.ProcessState) int64 {
	peak := int64(ended.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // narrower on 32-bit systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
