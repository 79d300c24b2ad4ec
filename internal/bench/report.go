package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// report gathers what the rows have measured.
type report struct {
	targets, timings, fleets [][]string
	// calls has the requests of each split by action, under the names in splits.
	splits []string
	calls  []map[string]int
	notes  []string
}

// goal is a bound on a figure, with the format in which both are shown.
type goal struct {
	format  string
	bound   float64
	atLeast bool
}

func atLeast(format string, bound float64) goal { return goal{format, bound, true} }
func atMost(format string, bound float64) goal  { return goal{format, bound, false} }

func (r *report) target(work, ours, beside string, figure float64, g goal) {
	limit, met := "at most ", figure <= g.bound
	if g.atLeast {
		limit, met = "at least ", figure >= g.bound
	}
	verdict := "met"
	if !met {
		verdict = "**missed**"
	}
	r.targets = append(r.targets, []string{work, ours, beside, fmt.Sprintf(g.format, figure), limit + fmt.Sprintf(g.format, g.bound), verdict})
}

func (r *report) countCalls(split string, calls map[string]int) {
	r.splits, r.calls = append(r.splits, split), append(r.calls, calls)
}

func (r *report) callRows() [][]string {
	actions, totals := map[string]int{}, []string{"**All**"}
	for _, calls := range r.calls {
		maps.Copy(actions, calls)
		totals = append(totals, fmt.Sprintf("**%d**", total(calls)))
	}
	var rows [][]string
	for _, action := range slices.Sorted(maps.Keys(actions)) {
		cells := []string{"`" + action + "`"}
		for _, calls := range r.calls {
			cells = append(cells, fmt.Sprint(calls[action]))
		}
		rows = append(rows, cells)
	}
	if rows == nil {
		return nil
	}
	return append(rows, totals)
}

func total(calls map[string]int) (sum int) {
	for _, count := range calls {
		sum += count
	}
	return sum
}

func (r *report) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Measured on %s/%s with %d cores%s, built with %s.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), processor(), runtime.Version())
	table := func(title string, header []string, rows [][]string) {
		if len(rows) == 0 {
			return
		}
		fmt.Fprintf(&out, "\n### %s\n\n| %s |\n|%s\n", title, strings.Join(header, " | "), strings.Repeat("---|", len(header)))
		for _, cells := range rows {
			fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | "))
		}
	}
	table("Targets", []string{"Work", "splitter", "Beside", "Result", "Target", ""}, r.targets)
	for _, note := range r.notes {
		fmt.Fprintf(&out, "\n%s\n", note)
	}
	table("Commands", []string{"Command", fmt.Sprint(smallSize, " resources"), "CPU", fmt.Sprint(largeSize, " resources"), "CPU"}, r.timings)
	table("Fleets", []string{"Command", fmt.Sprint(smallFleet, " environments"), "CPU", fmt.Sprint(largeFleet, " environments"), "CPU"}, r.fleets)
	table("API calls in one split", append([]string{"Action"}, r.splits...), r.callRows())
	return out.String()
}

// processor names the CPU where Linux says what it is.
func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		return " (" + string(match[1]) + ")"
	}
	return ""
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprint(d.Round(time.Millisecond).Milliseconds(), " ms")
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

const figuresBegin, figuresEnd = "<!-- figures -->\n", "<!-- end of figures -->\n"

// rewritePage replaces what stands between the page's two marks.
func rewritePage(path, figures string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	head, rest, _ := strings.Cut(string(page), figuresBegin)
	_, tail, found := strings.Cut(rest, figuresEnd)
	if !found {
		return errors.New(path + " lacks the marks between which the figures go")
	}
	return os.WriteFile(path, []byte(head+figuresBegin+figures+"\n"+figuresEnd+tail), 0o644)
}
