package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/plan"
)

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
