package main

import "github.com/urfave/cli/v2"

func (a *app) reviewCommands() []*cli.Command { return nil }
