package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// sample is what one whole process took.
type sample struct {
	wall, cpu time.Duration
	// peak is in bytes, and 0 where the system does not say.
	peak   int64
	stdout string
}

func timed(command *exec.Cmd) (sample, error) {
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	began := time.Now()
	err := command.Run()
	s := sample{wall: time.Since(began), stdout: stdout.String()}
	if ended := command.ProcessState; ended != nil {
		s.cpu, s.peak = ended.UserTime()+ended.SystemTime(), peakMemory(ended)
	}
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(command.Path), strings.Join(command.Args[1:], " "), err, &stdout, &stderr)
	}
	return s, err
}

// median repeats a run, and gives the sample of the middle wall time with the highest peak of all.
func median(times int, run func() (sample, error)) (sample, error) {
	samples := make([]sample, times)
	var peak int64
	for i := range samples {
		var err error
		if samples[i], err = run(); err != nil {
			return sample{}, err
		}
		peak = max(peak, samples[i].peak)
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	middle := samples[times/2]
	middle.peak = peak
	return middle, nil
}
