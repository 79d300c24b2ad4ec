package main

import "github.com/urfave/cli/v2"

func (a *app) cdkCommands() []*cli.Command { return nil }
