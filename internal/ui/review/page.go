package review

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/phrase"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/runbook"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// page is what page.html shows.
type page struct {
	Review
	Diagram    diagram
	Timeline   []wave
	Stories    []Story
	NamedLinks []namedLink
	Policy     string
	Style      template.CSS
	Script     template.JS
}

// Page is the review as one HTML file that loads nothing.
func (r Review) Page() (string, error) {
	// A checkout may have given these files other line ends, which a browser hashes as \n.
	style, script := strings.ReplaceAll(pageStyle, "\r\n", "\n"), strings.ReplaceAll(pageScript, "\r\n", "\n")
	// Every printed sheet says which plan it is of.
	style += fmt.Sprintf("@page { @bottom-left { content: 'Plan %s'; } }\n", r.Digest)
	data := page{
		Review: r, Diagram: draw(r.Summary), NamedLinks: nameLinks(r.plan, r.Links), Style: template.CSS(style), Script: template.JS(script),
		Policy: fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; style-src '%s'; script-src '%s'",
			sourceHash(style), sourceHash(script)),
	}
	var err error
	if data.Timeline, err = timeline(r.plan); err != nil {
		return "", err
	}
	if data.Stories, err = stories(r.plan); err != nil {
		return "", err
	}
	layout, err := template.New("review").Funcs(template.FuncMap{
		"count": phrase.Count, "agree": agree, "text": ui.Clean, "join": strings.Join, "runs": runs, "fate": fate,
		"words":   func(text string) []string { return strings.Split(text, " ") },
		"byStack": byStack, "byType": byType, "shortType": ui.ShortType, "limit": func() int { return plan.MaxResources },
	}).Parse(pageText)
	var out strings.Builder
	if err == nil {
		err = layout.Execute(&out, data)
	}
	if err != nil {
		return "", fmt.Errorf("make the review page: %w", err)
	}
	return out.String(), nil
}

// stories tells of every resource, and first of those that an approver is likeliest to ask about.
func stories(p *runbook.Plan) ([]Story, error) {
	reads, err := indexReads(p)
	if err != nil {
		return nil, err
	}
	var all []Story
	for _, r := range p.Resources {
		all = append(all, tell(p, reads, r))
	}
	rank := func(s Story) int {
		return slices.Index([]bool{s.Moves() && catalog.DataStore(s.Type), s.Recreate != "", s.Moves() && s.Stateful, s.Moves(), true}, true)
	}
	slices.SortStableFunc(all, func(a, b Story) int { return rank(a) - rank(b) })
	return all, nil
}

// Remaining counts the stacks that the run ends with.
func (p page) Remaining() int { return len(p.plan.To.Stacks) }

// IsFirstSplit reports whether the source is still one stack.
func (p page) IsFirstSplit() bool { return len(p.plan.From.Stacks) == 1 }

// HasBackLinks reports whether any stack reads from one that is deployed after it.
func (p page) HasBackLinks() bool {
	return slices.ContainsFunc(p.Flows, func(f Flow) bool { return f.Back })
}

// HeldData lists the data stores that stay though they would belong in another stack.
func (p page) HeldData() []Story {
	return keep(p.Stories, func(s Story) bool { return s.Why != "" && s.From == s.To && !s.Absent && catalog.DataStore(s.Type) })
}

// HasStandIns reports whether any policy gets one.
func (p page) HasStandIns() bool {
	return slices.ContainsFunc(p.Resources, func(r runbook.Resource) bool { return r.Recreate == plan.StandIn })
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// run is neighbouring lines of a diff that have the same sign.
type run struct{ Sign, Text string }

func runs(lines []string) []run {
	var all []run
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && lines[end][0] == lines[start][0] {
			end++
		}
		all = append(all, run{lines[start][:1], strings.Join(lines[start:end], "\n")})
	}
	return all
}
