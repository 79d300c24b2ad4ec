package review

import (
	"fmt"
	"slices"

	"splitter/plan"
	"splitter/runbook"
)

// wave is the steps that run side by side, with what they are for.
type wave struct {
	Number         int
	Phase          runbook.Phase
	Title, Meaning string
	// Range gives the numbers of the steps, in words.
	Range   string
	Unowned bool
	Steps   []StepDiff
}

func timeline(p *runbook.Plan) ([]wave, error) {
	var waves []wave
	for _, steps := range runbook.ByWave(p.Steps) {
		outline := Outline(p, steps)
		w := wave{Number: steps[0].Wave, Phase: steps[0].Phase, Range: stepRange(outline), Unowned: outline[0].Unowned}
		w.Title, w.Meaning = describeWave(p, steps)
		for _, step := range steps {
			diff, err := Diff(p, step.Number)
			if err != nil {
				return nil, err
			}
			w.Steps = append(w.Steps, diff)
		}
		waves = append(waves, w)
	}
	return waves, nil
}

func describeWave(p *runbook.Plan, steps []runbook.Step) (title, meaning string) {
	var added, removed []string
	does := map[runbook.Operation]bool{}
	for _, s := range steps {
		added, removed = append(added, s.Allow.Add...), slices.Concat(removed, s.Allow.Retire, s.Allow.HandOver)
		does[s.Operation] = true
	}
	remade := ids(p.Recreated())
	isRemade := func(id string) bool { return slices.Contains(remade, id) }
	prepares := does[runbook.OpCreate] || does[runbook.OpRehearse] || slices.ContainsFunc(added, plan.IsLink)
	switch phase := steps[0].Phase; {
	case phase == runbook.Orphan:
		return "Let go", "What moves leaves its stack and keeps running. What stays reads links in its place."
	case does[runbook.OpImport]:
		return "Import", "Each stack takes over its resources, as they are."
	case phase == runbook.Recreate && slices.ContainsFunc(added, isRemade):
		return "Make anew", "What cannot be imported is made in its new stack."
	case slices.ContainsFunc(added, runbook.IsStandIn):
		return "Stand in", "Each policy that is to be made anew gets a stand-in."
	case phase == runbook.Recreate && slices.ContainsFunc(removed, isRemade):
		return "Remove old", "The old copy of what is made anew leaves its stack."
	case phase != runbook.Import && prepares:
		return "Prepare", "The stacks are made ready. Nothing of yours changes."
	case phase == runbook.Retain:
		return "Protect", "What will leave gets Retain, and the run notes the values that it will need."
	}
	return "Settle", "The stacks take their final templates and settings."
}

func stepRange(steps []Step) string {
	first, last := steps[0].Number, steps[len(steps)-1].Number
	switch len(steps) {
	case 1:
		return fmt.Sprint("step ", first)
	case 2:
		return fmt.Sprintf("steps %d and %d", first, last)
	}
	return fmt.Sprintf("steps %d to %d", first, last)
}
