package main

import (
	"github.com/urfave/cli/v2"

	"splitter/internal/serverless"
	"splitter/state"
)

func stackFlag() cli.Flag { return &cli.StringFlag{Name: "stack", Usage: "the source stack's `NAME`"} }

func layoutFlag() cli.Flag {
	return &cli.StringFlag{Name: "layout", Value: "splitter.yaml", TakesFile: true, Usage: "the layout `FILE`"}
}

func templateFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "template", TakesFile: true, Usage: usage}
}

func jsonFlag() cli.Flag { return boolFlag("json", "print the result, or the failure, as JSON") }

func yesFlag() cli.Flag { return boolFlag("yes", "go ahead without asking") }

func boolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func stateFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "state", Value: serverless.UnpackedFolder(state.DefaultLocation),
		DefaultText: ".splitter, or .serverless_plugins/.splitter in a Serverless service",
		Usage:       "where plans and journals are kept: a `FOLDER` or s3://bucket/prefix",
	}
}

// identityFlags say whose credentials to use.
func identityFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "profile", Usage: "the AWS profile's `NAME`"},
		&cli.StringFlag{Name: "role", Usage: "the `ARN` of a role to assume"},
	}
}

// awsFlags say which account and region to talk to.
func awsFlags() []cli.Flag {
	return append(identityFlags(),
		&cli.StringFlag{Name: "region", Usage: "the AWS `REGION`"},
		&cli.StringFlag{Name: "bucket", Usage: "the S3 bucket's `NAME`, " +
			"for large templates and the plan's copy", DefaultText: "splitter-<account>-<region>"},
	)
}

// sessionFlags are those of every command that works on one deployed stack, followed by more.
func sessionFlags(more ...cli.Flag) []cli.Flag {
	return append(append(append([]cli.Flag{stackFlag()}, more...), stateFlag()), awsFlags()...)
}

func parameterFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "parameter", KeepSpace: true, Usage: "a parameter's value, as `KEY=VALUE`"},
		&cli.StringFlag{Name: "parameters-file", TakesFile: true, Usage: "a `FILE` of parameter values: a map, or the AWS CLI's list"},
	}
}

// required gives the value of a flag that must be set.
func required(c *cli.Context, name string) (string, error) {
	if c.String(name) == "" {
		return "", usagef("%s needs --%s", c.Command.Name, name)
	}
	return c.String(name), nil
}
