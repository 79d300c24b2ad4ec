package main

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

const (
	smallSize, largeSize   = 50, 499
	smallFleet, largeFleet = 4, 80
)

// A journey is command lines in the order in which they make sense. One that starts with
// untimed only sets the scene for the next.
const untimed = "-"

const stackJourney = `
	inspect --template whole.json
	check --template whole.json
	demo --template whole.json --latency 0s
	inspect --stack shop
	plan --stack shop --yes
	plan --stack shop --next next.json --yes
	check --template next.json --layout splitter.yaml
	review --stack shop
	review --stack shop --html review.html
	runbook --stack shop
	apply --stack shop --dry-run
	apply --stack shop --yes
	status --stack shop
	verify --stack shop
	render --stack shop --template whole.json --out stacks
	rollback --stack shop --yes
	- apply --stack shop --yes --until orphan
	resume --stack shop --yes
	diff --stack shop --template stacks
	cdk --stack shop -- cp -R assembly/. cdk.out
	deploy --stack shop --template next.json --yes
	verify --stack shop --state no-plan
	eject --stack shop --template next.json --out ejected
	destroy --stack shop --template next.json --allow-delete * --dry-run
	destroy --stack shop --template next.json --allow-delete * --yes
	- plan --offline --stack api --template sam-1.yaml --layout api.yaml --yes
	- deploy --stack api --template sam-1.yaml --layout api.yaml --yes
	deploy --stack api --template sam-2.yaml --layout api.yaml --yes
	- plan --offline --stack jobs-prod --template serverless-1 --layout jobs.yaml --yes
	- deploy --stack jobs-prod --template serverless-1 --layout jobs.yaml --yes
	deploy --stack jobs-prod --template serverless-2 --layout jobs.yaml --yes`

const fleetJourney = `
	fleet init --match shop*
	fleet plan --yes
	fleet apply --yes
	fleet status
	fleet verify
	fleet deploy --template whole.json --yes
	fleet rollback --yes`

// commands times each command on generated stacks, with a sandbox that makes nothing wait.
func (b *bench) commands(ctx context.Context) (err error) {
	b.timings, err = b.travel(ctx, stackJourney, []int{smallSize, largeSize}, func(s *site, size int) error {
		whole, err := cfn.Parse(fixture.Platform(size))
		if err != nil {
			return err
		}
		files := assembly("assembly", map[string]*cfn.Template{source: whole}, nil)
		files["whole.json"], files["next.json"] = whole.Text(), fixture.Platform(size+4)
		for _, release := range []int{1, 2} {
			packaged, err := serverlessPackage(fmt.Sprint("serverless-", release), size, release)
			if err != nil {
				return err
			}
			maps.Copy(files, packaged)
			files[fmt.Sprintf("sam-%d.yaml", release)] = samTemplate(size, release)
		}
		s.env = append(s.env, "CDK_OUTDIR=cdk.out")
		if err := s.write(files); err != nil {
			return err
		}
		return s.Deploy(source, whole.Text(), nil, stack.Settings{})
	})
	return err
}

// fleet does the same for many copies of the small stack in one account.
func (b *bench) fleet(ctx context.Context) (err error) {
	b.fleets, err = b.travel(ctx, fleetJourney, []int{smallFleet, largeFleet}, func(s *site, size int) error {
		if err := s.deployCopies(fixture.Small(), size); err != nil {
			return err
		}
		return s.write(map[string]string{"whole.json": fixture.Small()})
	})
	return err
}

// travel gives a row for each timed command, with its wall and CPU time at each size.
func (b *bench) travel(ctx context.Context, journey string, sizes []int, prepare func(s *site, size int) error) ([][]string, error) {
	var sites []*site
	for _, size := range sizes {
		s, err := b.newSite(sandbox.Latency{}, "")
		if err != nil {
			return nil, err
		}
		defer s.close()
		if err := prepare(s, size); err != nil {
			return nil, err
		}
		sites = append(sites, s)
	}
	var rows [][]string
	for line := range strings.Lines(strings.TrimSpace(journey)) {
		line, skip := strings.CutPrefix(strings.TrimSpace(line), untimed)
		cells := []string{"`" + line + "`"}
		for _, s := range sites {
			took, err := s.splitter(ctx, line)
			if err != nil {
				return rows, err
			}
			cells = append(cells, duration(took.wall), duration(took.cpu))
		}
		if !skip {
			rows = append(rows, cells)
		}
	}
	return rows, nil
}
