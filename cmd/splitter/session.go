package main

import (
	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/state"
)

func connect(c *cli.Context) (*awsclient.Client, error) {
	return awsclient.New(c.Context, awsOptions(c))
}

func awsOptions(c *cli.Context) awsclient.Options {
	return awsclient.Options{
		Profile: c.String("profile"), RoleARN: c.String("role"), Region: c.String("region"), Bucket: c.String("bucket"),
	}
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
