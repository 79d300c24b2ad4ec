package main

import (
	"fmt"
	"sync"

	"github.com/urfave/cli/v2"

	"splitter/awsclient"
	"splitter/internal/fleet"
	"splitter/internal/phrase"
	"splitter/internal/session"
	"splitter/internal/toolchain"
	"splitter/internal/ui"
)

func (a *app) fleetDeployCommand() *cli.Command {
	return &cli.Command{
		Name:  "deploy",
		Usage: "Deploy a new version of your template or app to every environment, group by group",
		Description: "It asks only once, so look at the changes first with --dry-run.\n" +
			"In a folder with cdk.json, each environment gets the app's stack of its name, account and region.\n\n" +
			"Example:\n  splitter fleet deploy --template shop.yaml --dry-run\n  splitter fleet deploy --template shop.yaml --yes",
		Flags:  fleetFlags(append(deployFlags(), boolFlag("create", "create the environments that do not exist yet"), waitFlag())...),
		Action: a.fleetDeploy,
	}
}

func (a *app) fleetDeploy(c *cli.Context) error {
	source, options, err := a.deployOptions(c, true)
	if err != nil {
		return err
	}
	// Environments run side by side, so none can ask for a secret.
	options.Secrets = nil
	return a.onFleet(c, func(f *fleet.Fleet, table *ui.FleetTable) (*fleet.Report, error) {
		rollout := fleet.DeployOptions{Options: options, Create: c.Bool("create"), Begin: func(names []string) error {
			environments := phrase.Count(len(names), "environment")
			return a.agree(c, table, fmt.Sprintf("Deploy to %s (%s), with no further question?", environments, phrase.ShortList(names)))
		}}
		opener := versionOpener{c: c, source: source, layout: options.Layout, connect: new(awsclient.Pool).Client}
		versions := &fleetVersions{opener: opener, byName: map[string]*toolchain.Version{}}
		f.Open, rollout.Version = versions.open, versions.of
		return f.Deploy(c.Context, rollout)
	})
}

// fleetVersions opens each environment as its version asks, and keeps that version.
type fleetVersions struct {
	opener versionOpener
	mu     sync.Mutex
	byName map[string]*toolchain.Version
}

func (v *fleetVersions) open(e fleet.Environment) (*session.Session, error) {
	s, version, err := v.opener.open(environmentOptions(v.opener.c, e), e.Stack)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.byName[e.Name] = version
	return s, version.Undeployable
}

func (v *fleetVersions) of(e fleet.Environment) *toolchain.Version {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.byName[e.Name]
}
