package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/plan"
	"splitter/state"
)

func connect(c *cli.Context) (*awsclient.Client, error) {
	return awsclient.New(c.Context, awsOptions(c))
}

func awsOptions(c *cli.Context) awsclient.Options {
	return awsclient.Options{Profile: c.String("profile"), RoleARN: c.String("role"), Region: c.String("region"), Bucket: c.String("bucket")}
}

// session opens the stack that --stack names.
func (a *app) session(c *cli.Context) (*session.Session, error) {
	name, err := required(c, "stack")
	if err != nil {
		return nil, err
	}
	client, err := connect(c)
	if err != nil {
		return nil, err
	}
	return openSession(c, client, name)
}

func openSession(c *cli.Context, client *awsclient.Client, name string) (*session.Session, error) {
	return openWith(c, client, awsOptions(c), name)
}

// openWith opens a stack through a client that was made with these options.
func openWith(c *cli.Context, client *awsclient.Client, o awsclient.Options, name string) (*session.Session, error) {
	session, err := session.Open(c.Context, client, c.String("state"), name)
	if err != nil {
		return nil, err
	}
	key := state.Key{Account: session.Caller.Account, Region: session.Caller.Region, Stack: session.Source}
	if session.Store, err = state.Open(c.String("state"), key, client.Home()); err != nil {
		return nil, err
	}
	session.Flags = repeatedFlags(c, o)
	return session, nil
}

// repeatedFlags are those that a suggested command needs, to reach the same state and account.
func repeatedFlags(c *cli.Context, o awsclient.Options) string {
	flags := ""
	if c.IsSet("state") {
		flags = " --state " + ui.ShellWord(c.String("state"))
	}
	for _, flag := range [][2]string{{"profile", o.Profile}, {"role", o.RoleARN}, {"region", o.Region}, {"bucket", o.Bucket}} {
		if flag[1] != "" {
			flags += " --" + flag[0] + " " + ui.ShellWord(flag[1])
		}
	}
	return flags
}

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

// writeFile replaces a file whole or not at all.
func writeFile(path, text string) error {
	_, absent := os.Stat(path)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = atomic.WriteFile(path, strings.NewReader(text))
	}
	if err == nil && absent != nil {
		err = os.Chmod(path, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// readTemplate reads --template, and gives nil if it is not set.
func readTemplate(c *cli.Context) (*cfn.Template, error) {
	if !c.IsSet("template") {
		return nil, nil
	}
	return cfn.ReadFile(templateFile(c.String("template")))
}

// readParameters joins --parameters-file and --parameter, which wins. Errors never quote a value.
func readParameters(c *cli.Context) (map[string]string, error) {
	values := map[string]string{}
	if path := c.String("parameters-file"); path != "" {
		var err error
		if values, err = cfn.ReadValues(path); err != nil {
			return nil, err
		}
	}
	if !readPairs(c, "parameter", values) {
		return nil, usagef("--parameter takes KEY=VALUE")
	}
	return values, nil
}

// readPairs adds each KEY=VALUE of a flag to values, and reports whether all had that form.
func readPairs(c *cli.Context, flag string, values map[string]string) bool {
	for _, pair := range c.StringSlice(flag) {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return false
		}
		values[key] = value
	}
	return true
}

// offlineMonolith analyses --template with no account, under the name --stack or else "source".
func offlineMonolith(c *cli.Context) (*plan.Monolith, error) {
	path, err := required(c, "template")
	if err != nil {
		return nil, err
	}
	parameters, err := readParameters(c)
	if err != nil {
		return nil, err
	}
	template, err := cfn.ReadFile(templateFile(path))
	if err != nil {
		return nil, err
	}
	name := "source"
	if c.String("stack") != "" {
		name = c.String("stack")
	}
	if err := plan.CheckStackName(name); err != nil {
		return nil, err
	}
	m, err := migrate.Offline(name, template, parameters)
	if err != nil {
		return nil, cfn.InFile(path, err)
	}
	return m, nil
}
