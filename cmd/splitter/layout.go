package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/urfave/cli/v2"

	"splitter/internal/cfn"
	"splitter/plan"
)

// readLayout reads --layout. If there is no such file, it gives the default layout, or fails if needed.
func readLayout(c *cli.Context, needed bool) (*plan.Layout, error) {
	path := c.String("layout")
	text, err := cfn.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && needed:
		return nil, fmt.Errorf("there is no layout at %s\n  Write one with splitter plan, or name it with --layout", path)
	case errors.Is(err, fs.ErrNotExist):
		return plan.DefaultLayout(), nil
	case err != nil:
		return nil, err
	}
	return plan.ParseLayout(path, text)
}

// writeLayout saves a placement as --layout, and leaves the file alone if it says that already.
func writeLayout(c *cli.Context, placement *plan.Placement) error {
	path, text := c.String("layout"), placement.LayoutText()
	if old, err := cfn.ReadText(path); err == nil && old == text {
		return nil
	}
	return writeFile(path, text)
}

func maxFlag() cli.Flag {
	return &cli.IntFlag{
		Name: "max", Usage: "add stacks until none has more than this `NUMBER` of resources, links included",
		DefaultText: "the layout's, or " + strconv.Itoa(plan.DefaultMax),
	}
}

// readMax gives --max, or 0 if it is not set.
func readMax(c *cli.Context) (int, error) {
	if err := plan.CheckMax(c.Int("max")); c.IsSet("max") && err != nil {
		return 0, usagef("--max: %v", err)
	}
	return c.Int("max"), nil
}
