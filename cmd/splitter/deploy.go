package main

import "github.com/urfave/cli/v2"

func (a *app) deployCommands() []*cli.Command { return nil }
