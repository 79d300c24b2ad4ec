package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"splitter/internal/catalog"
	"splitter/internal/catalog/settings"
	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/runbook"
)

// findResets reads the resources that a new plan moves, and refuses it if an import would reset a setting of theirs.
// What it cannot read, preflight will. It gives notes on that, and on what it could not judge.
func findResets(ctx context.Context, s *session.Session, p *runbook.Plan) (notes []string, err error) {
	declared, err := readDeclarations(p)
	if err != nil {
		return nil, err
	}
	f, finder := newCheckResults(), &resetFinder{session: s}
	var denied []string
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(session.ConcurrentReads)
	for _, moving := range p.Moving() {
		resolved, unlearned := moving.PlannedImport().Resolve(nil)
		if unlearned != nil || !settings.AtRisk(catalog.Lookup(moving.Type)) {
			continue
		}
		group.Go(func() error {
			switch live, err := s.ReadLive(ctx, resolved.Type, resolved.Identifier); {
			case errors.Is(err, stack.ErrDenied):
				f.Lock()
				defer f.Unlock()
				denied = append(denied, moving.ID)
			case err == nil:
				return finder.judge(ctx, moving.ID, declared.beside(moving, live), acknowledgedIn(p.Acknowledge, moving.ID))
			case !errors.Is(err, stack.ErrRejected) && !errors.Is(err, stack.ErrUnsupported):
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	finder.report(f, declared)
	if slices.Sort(denied); len(denied) > 0 {
		f.notes = append(f.notes,
			fmt.Sprintf("These credentials may not read %s, so settings that an import would reset were not looked for "+
				"there. To find them before the day, "+
				"run with the permissions to apply: %s --dry-run", phrase.List(denied), s.Command("apply")))
	}
	slices.Sort(f.notes)
	return f.notes, f.problems.Err()
}

// resetFinder collects the live settings that importing the resources would reset (F92), less those whose loss is acknowledged.
type resetFinder struct {
	session *session.Session
	mu      sync.Mutex
	found   []judged
}

type judged struct {
	id       string
	resource settings.Resource
	settings.Judgement
}

func (finder *resetFinder) judge(ctx context.Context, id string, resource settings.Resource, acknowledged []string) error {
	for _, group := range resource.LoneGroups() {
		chosen, err := finder.isChosenGroup(ctx, group)
		if err != nil {
			return err
		} else if chosen {
			resource.ChosenGroups = append(resource.ChosenGroups, group)
		}
	}
	j := settings.Judge(resource)
	accepted := func(s settings.Setting) bool { return slices.Contains(acknowledged, s.Path[0]) }
	j.Reset, j.Unsure = slices.DeleteFunc(j.Reset, accepted), slices.DeleteFunc(j.Unsure, accepted)
	finder.mu.Lock()
	defer finder.mu.Unlock()
	finder.found = append(finder.found, judged{id, resource, j})
	return nil
}

// isChosenGroup reports whether a security group is known to be another than its VPC's default, which is what an import puts back.
func (finder *resetFinder) isChosenGroup(ctx context.Context, id string) (bool, error) {
	live, err := finder.session.ReadLive(ctx, "AWS::EC2::SecurityGroup", stack.Identifier{{Key: "Id", Value: id}})
	for _, unreadable := range []error{stack.ErrDenied, stack.ErrNotFound, stack.ErrRejected, stack.ErrUnsupported} {
		if errors.Is(err, unreadable) {
			return false, nil
		}
	}
	return err == nil && live.Get("GroupName").Scalar() != "default", err
}

// report refuses each setting that somebody made, and notes those that could not be judged.
func (finder *resetFinder) report(f *checkResults, declared *declarations) {
	slices.SortFunc(finder.found, func(a, b judged) int { return strings.Compare(a.id, b.id) })
	common := reportCommonTags(f, finder.found)
	for _, j := range finder.found {
		reset := slices.DeleteFunc(j.Reset, func(s settings.Setting) bool { return slices.Contains(common, s.TagKey()) })
		if len(reset) > 0 {
			var properties []string
			for _, s := range reset {
				properties = append(properties, s.Path[0])
			}
			slices.Sort(properties)
			f.add(linesToAdd(j.id, j.resource.Declaration(reset), declared.isJSON(j.id))+
				"\n  Or keep it where it is, by listing it under its present layer in the layout."+
				"\n  Or accept the loss "+acknowledgement(j.id, strings.Join(slices.Compact(properties), ", ")),
				"%s has %s, which its template does not declare and an import may reset", j.id, describeSettings(j.resource, reset))
		}
		if len(j.Unsure) > 0 {
			f.Lock()
			f.notes = append(f.notes,
				fmt.Sprintf("%s has %s, which its template does not declare, and AWS's default for that is not known. "+
					"If somebody set it, declare it first: an import may reset it.", j.id, describeSettings(j.resource, j.Unsure)))
			f.Unlock()
		}
	}
}

// manyTagged is how many resources make a tag look like an organisation's.
const manyTagged = 3

// reportCommonTags refuses once, and not for each resource, the tags that an organisation puts on everything. It gives their keys.
func reportCommonTags(f *checkResults, found []judged) (keys []string) {
	carriers, properties := map[string][]string{}, map[string][]string{}
	for _, j := range found {
		for _, s := range j.Reset {
			if key := s.TagKey(); key != "" {
				carriers[key], properties[key] = append(carriers[key], j.id), append(properties[key], s.Path[0])
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(carriers)) {
		if len(carriers[key]) < manyTagged {
			continue
		}
		keys = append(keys, key)
		names := strings.Join(slices.Compact(slices.Sorted(slices.Values(properties[key]))), ", ")
		f.add("If it has one value, add it to the stack's own tags, deploy, and plan again: the new stacks get those too."+
			"\n  Or, if whatever added it will add it again, accept the loss "+acknowledgement(everyResourceInYAML, names),
			"%s have the tag %q, which neither the template nor the stack gives them and an import may remove",
			phrase.ShortList(carriers[key]), key)
	}
	return keys
}

// describeSettings names each setting with its value: a single value by its own path, and several by their block's.
func describeSettings(resource settings.Resource, found []settings.Setting) string {
	const longest = 200
	var described []string
	for _, s := range found {
		path, value := s.Path, s.Value
		if len(s.Leaves) == 1 && !slices.Contains(s.Leaves[0].Path, "*") {
			path, value = s.Leaves[0].Path, s.Leaves[0].Value
		}
		text := oneLine(resource.Shown(path, value))
		if len(text) > longest {
			text = strings.ToValidUTF8(text[:longest], "") + "..."
		}
		described = append(described, fmt.Sprintf("a live %s of %s", path, text))
	}
	return strings.Join(described, " and ")
}

func linesToAdd(id string, declaration *cfn.Node, asJSON bool) string {
	lines := settings.YAML(declaration)
	if asJSON {
		var fields []string
		for _, f := range declaration.Fields {
			fields = append(fields, cfn.NewString(f.Key).JSON()+": "+oneLine(f.Value))
		}
		lines = strings.Join(fields, ",\n")
	}
	remedy := "Add this to the Properties of " + id + ", deploy, and plan again"
	if cfn.Mentions(declaration, settings.Hidden) {
		remedy += ". " + settings.Hidden + " hides what may be a secret: take it from the live resource"
	}
	const indent = "\n      "
	return remedy + ":" + indent + strings.ReplaceAll(lines, "\n", indent)
}
