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
	for i := range samples {
		var err error
		if samples[i], err = run(); err != nil {
			return sample{}, err
		}
	}
	return middleOf(samples), nil
}

// inTurns gives the medians of two things that take turns, so that a machine whose speed drifts slows both alike.
func inTurns(turns int, first, second func() (sample, error)) (ofFirst, ofSecond sample, err error) {
	var firsts []sample
	ofSecond, err = median(turns, func() (sample, error) {
		one, err := first()
		if firsts = append(firsts, one); err != nil {
			return one, err
		}
		return second()
	})
	return middleOf(firsts), ofSecond, err
}

func middleOf(samples []sample) sample {
	peak := slices.MaxFunc(samples, func(a, b sample) int { return cmp.Compare(a.peak, b.peak) }).peak
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	middle := samples[len(samples)/2]
	middle.peak = peak
	return middle
}
