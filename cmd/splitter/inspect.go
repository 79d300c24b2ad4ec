package main

import "github.com/urfave/cli/v2"

func (a *app) inspectCommands() []*cli.Command { return nil }
