package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/ui"
)

func (a *app) renderCommand() *cli.Command {
	return &cli.Command{
		Name:  "render",
		Usage: "Write the template of each stack, from the layout alone",
		Description: "It needs no account, and lists the files in deploy order.\n\n" +
			"Example:\n  splitter render --stack shop --template shop.yaml --out stacks",
		Flags: append([]cli.Flag{
			stackFlag(), templateFlag("the whole template's `FILE`"),
			&cli.StringFlag{Name: "out", Usage: "the `FOLDER` to write to"}, layoutFlag(), jsonFlag(),
			&cli.StringFlag{
				Name: "region", EnvVars: []string{"AWS_REGION", "AWS_DEFAULT_REGION"}, Usage: "the `REGION` to expand a SAM template for",
			},
		}, parameterFlags()...),
		Action: a.render,
	}
}

func (a *app) render(c *cli.Context) error {
	_, noStack := required(c, "stack")
	folder, noFolder := required(c, "out")
	if err := errors.Join(noStack, noFolder); err != nil {
		return err
	}
	m, err := offlineMonolith(c)
	if err != nil {
		return err
	}
	layout, err := readLayout(c, true)
	if err != nil {
		return err
	}
	if m, err = migrate.Expanded(c.Context, sam.Python, m, layout, c.String("region")); err != nil {
		return cfn.InFile(c.String("template"), err)
	}
	result, err := migrate.Render(m, layout)
	if err != nil {
		return err
	}
	var paths []string
	earlier := map[string]*cfn.Template{}
	for _, s := range result.Stacks {
		path := filepath.Join(folder, s.Name+"."+string(s.Template.Format()))
		if sameFile(path, c.String("template")) {
			return errors.New("the source's template would overwrite " + path + "\n  Name another folder with --out")
		}
		paths = append(paths, path)
		// A file that is missing, or is no template, has nothing to compare with.
		text, _ := os.ReadFile(path)
		if t, err := cfn.Parse(string(text)); err == nil {
			earlier[s.Name] = t
		}
	}
	if err := migrate.CheckRerender(m, layout, result, earlier); err != nil {
		return err
	}
	for i, s := range result.Stacks {
		if err := writeFile(paths[i], s.Template.Text()); err != nil {
			return err
		}
	}
	ui.Notes(a.log, "Mind", result.Notes)
	return report(a, c, paths, func() {
		for _, path := range paths {
			ui.Printf(a.out, "%s\n", path)
		}
	})
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
