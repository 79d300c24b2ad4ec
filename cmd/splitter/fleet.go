package main

import "github.com/urfave/cli/v2"

func (a *app) fleetCommands() []*cli.Command { return nil }
