package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"splitter/internal/session"
	"splitter/internal/ui"
	"splitter/state"
)

// savedPlanFlags are those of a command that only reads a saved plan, followed by more.
func savedPlanFlags(more ...cli.Flag) []cli.Flag {
	return append(sessionFlags(more...), &cli.StringFlag{Name: "account", Usage: "the account's `ID`, if plans for several are saved"})
}

// savedPlan reads the plan that the flags pick out. With local state it makes no AWS call, and the
// session is good only for spelling out commands.
func (a *app) savedPlan(c *cli.Context) (*session.Saved, *session.Session, error) {
	if strings.HasPrefix(c.String("state"), "s3://") {
		s, err := a.session(c)
		if err != nil {
			return nil, nil, err
		}
		saved, err := session.Load(c.Context, s.Store)
		return saved, s, err
	}
	saved, err := findLocalPlan(c)
	if err != nil {
		return nil, nil, err
	}
	// Whoever runs a printed command may have another default region.
	options := awsOptions(c)
	options.Region = saved.Plan.Region
	return saved, &session.Session{Source: saved.Plan.Source, Flags: repeatedFlags(c, options)}, nil
}

func findLocalPlan(c *cli.Context) (*session.Saved, error) {
	keys, err := state.Find(c.String("state"), "")
	if err != nil {
		return nil, err
	}
	fits := func(flag, value string) bool { return c.String(flag) == "" || c.String(flag) == value }
	var fitting []state.Store
	var all, choices string
	for _, key := range keys {
		store, err := state.Open(c.String("state"), key, nil)
		if err != nil {
			return nil, err
		}
		choice := fmt.Sprintf("\n  --stack %s --region %s --account %s", ui.Line(key.Stack), ui.Line(key.Region), ui.Line(key.Account))
		if all += choice; fits("stack", key.Stack) && fits("region", key.Region) && fits("account", key.Account) {
			fitting, choices = append(fitting, store), choices+choice
		}
	}
	switch {
	case len(fitting) > 1:
		return nil, usagef("several plans are saved in %s. Choose one:%s", c.String("state"), choices)
	case len(fitting) == 0 && all != "":
		return nil, fmt.Errorf("%w like that in %s. These are there:%s", session.ErrNoPlan, c.String("state"), all)
	}
	err = fmt.Errorf("%w in %s", session.ErrNoPlan, c.String("state"))
	var saved *session.Saved
	if len(fitting) == 1 {
		saved, err = session.Load(c.Context, fitting[0])
	}
	if errors.Is(err, session.ErrNoPlan) {
		err = fmt.Errorf("%w\n  Make one with: splitter plan --stack NAME", err)
	}
	return saved, err
}
