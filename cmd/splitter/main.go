// Command splitter splits one live CloudFormation stack into several, without losing a byte.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
)

func main() { os.Exit(start()) }

// putOffFirstCollection lets the heap reach 32 MB before the first garbage collection, by when most commands have ended.
func putOffFirstCollection() {
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func start() int {
	putOffFirstCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// After the first signal has paused the run, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	// A closed pipe would kill the process wherever it is. This makes it a failed write, which pauses a run as Ctrl-C does.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	return newApp(os.Stdin, os.Stdout, os.Stderr, interrupt).run(ctx, os.Args)
}
