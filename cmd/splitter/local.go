package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"splitter/internal/cdk"
	"splitter/internal/cfn"
	"splitter/internal/inventory"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/serverless"
	"splitter/plan"
)

// localFlags are those of a command that reads a template, a cloud assembly or a deployed stack.
func localFlags(more ...cli.Flag) []cli.Flag {
	return sessionFlags(slices.Concat(
		[]cli.Flag{
			templateFlag("a template `FILE`, a cdk.out folder or a Serverless package"),
		}, more, []cli.Flag{jsonFlag()}, parameterFlags())...)
}

// withTemplateArgument lets an argument stand for --template. The flags after an argument have not
// been parsed, so the command line is read again with the flag in its place.
func (a *app) withTemplateArgument(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		switch {
		case c.NArg() == 0 && !c.IsSet("template") && !c.IsSet("stack"):
			return usagef("%s needs --stack, --template or a cdk.out folder", c.Command.Name)
		case c.NArg() == 0:
			return action(c)
		case c.IsSet("template"):
			return usagef("%s takes one template or folder", c.Command.Name)
		}
		line := c.Lineage()[1].Args().Slice()
		before := slices.DeleteFunc(slices.Clone(line[:len(line)-c.NArg()]), func(word string) bool { return word == "--" })
		return a.cli().RunContext(c.Context,
			slices.Concat([]string{c.App.Name}, before, []string{"--template", c.Args().First()}, c.Args().Tail()))
	}
}

// localStacks reads --template and expands its loops. An assembly gives each stack that list finds in it, or just --stack.
func localStacks(c *cli.Context, list func(folder string) ([]cdk.Stack, error)) ([]inventory.Stack, error) {
	parameters, err := readParameters(c)
	if err != nil {
		return nil, err
	}
	stacks, err := findTemplates(c.String("template"), c.String("stack"), list)
	if err != nil {
		return nil, err
	}
	unused := maps.Clone(parameters)
	for i := range stacks {
		s := &stacks[i]
		if s.Template, err = cfn.ReadFile(s.File); err != nil {
			return nil, err
		}
		s.Env.StackName, s.Env.Parameters = s.Name, map[string]string{}
		for _, p := range s.Template.Parameters() {
			if value, given := parameters[p.Name]; given && p.NoEcho {
				s.Env.Parameters[p.Name] = cfn.Unknown(p.Name).Text
			} else if given {
				s.Env.Parameters[p.Name] = value
			}
			delete(unused, p.Name)
		}
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("%s has no parameter called %s\n  Check the spelling",
			c.String("template"), strings.Join(slices.Sorted(maps.Keys(unused)), " or "))
	}
	for i, s := range stacks {
		if stacks[i].Template, err = s.Template.Expand(s.Env); err != nil {
			return nil, cfn.InFile(s.File, err)
		}
	}
	return stacks, nil
}

func findTemplates(path, name string, list func(folder string) ([]cdk.Stack, error)) ([]inventory.Stack, error) {
	if folder := serverless.FolderOf(path); folder != "" {
		p, err := serverless.Open(folder, io.Discard)
		if err != nil {
			return nil, err
		}
		return []inventory.Stack{{Name: cmp.Or(name, p.Stack()), File: templateFile(path)}}, nil
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		stem := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), ".template")
		return []inventory.Stack{{Name: cmp.Or(name, stem, "source"), File: path}}, nil
	}
	all, err := list(path)
	if err != nil {
		return nil, err
	}
	var stacks []inventory.Stack
	var paths []string
	for _, s := range all {
		paths = append(paths, cmp.Or(s.Path, s.ID))
		if name == "" || name == s.Name || name == s.ID || name == s.Path {
			stacks = append(stacks, inventory.Stack{
				Name: s.Name, File: s.TemplatePath, Env: cfn.Environment{Account: s.Account, Region: s.Region},
			})
		}
	}
	switch {
	case len(all) == 0:
		return nil, fmt.Errorf("%s holds no stack\n  Run cdk synth first", path)
	case len(stacks) == 0:
		return nil, fmt.Errorf("%s has no stack called %s\n  It has: %s", path, name, strings.Join(paths, ", "))
	}
	return stacks, nil
}

// errSeveralStacks lists the stacks to choose from. Stages may share a stack's name, but not its id.
func errSeveralStacks(c *cli.Context, stacks []inventory.Stack) error {
	var names []string
	for _, s := range stacks {
		name := s.Name
		if slices.ContainsFunc(stacks, func(other inventory.Stack) bool { return other.Name == s.Name && other.File != s.File }) {
			name = strings.TrimSuffix(filepath.Base(s.File), ".template.json")
		}
		names = append(names, name)
	}
	return usagef("%s has several stacks; choose one with --stack: %s", c.String("template"), strings.Join(names, ", "))
}

// translated gives each stack in the SAM form what the translator makes of it, or why it could not.
func translated(c *cli.Context, translate sam.Translator, stacks []inventory.Stack) ([]inventory.Stack, error) {
	for i, s := range stacks {
		if plan.InSAMForm(s.Template) {
			stacks[i].Processed, stacks[i].Untranslated = translate.Outline(c.Context, sam.Request{Template: s.Template, Env: s.Env})
		}
	}
	return stacks, c.Err()
}

// localWhole reads the one whole template that --template and --stack name.
func localWhole(c *cli.Context) (inventory.Stack, error) {
	stacks, err := localStacks(c, cdk.WholeStacks)
	if err != nil {
		return inventory.Stack{}, err
	} else if len(stacks) > 1 {
		return inventory.Stack{}, errSeveralStacks(c, stacks)
	}
	return stacks[0], nil
}

// localMonolith analyses a local stack, in the layout's form. A NoEcho parameter counts as supplied if it was given.
func localMonolith(c *cli.Context, translate sam.Translator, s inventory.Stack, layout *plan.Layout) (*plan.Monolith, []string, error) {
	in := plan.Input{Template: s.Template, Env: s.Env, Supplied: map[string]bool{}}
	for name := range s.Env.Parameters {
		in.Supplied[name] = true
	}
	m, err := plan.NewMonolith(in)
	if err != nil {
		return nil, nil, cfn.InFile(s.File, err)
	}
	return migrate.Outlined(c.Context, translate, m, layout)
}
