package main

import "github.com/urfave/cli/v2"

func (a *app) canaryCommands() []*cli.Command { return nil }
