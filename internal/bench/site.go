package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/fixture"
	"splitter/internal/sam"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/testenv"
)

// source is the name of the stack that is split.
const source = "shop"

// site is a working folder and a sandbox on loopback, the only endpoint that its programs know.
type site struct {
	*sandbox.Region
	box            *sandbox.Sandbox
	binary, folder string
	env            []string
	// before are the resources as first deployed.
	before []sandbox.Resource
	close  func()
}

// newSite deploys the template as the source, unless it is empty.
func (b *bench) newSite(latency sandbox.Latency, template string) (*site, error) {
	return b.newSiteWith(sandbox.Options{Latency: latency}, template)
}

func (b *bench) newSiteWith(options sandbox.Options, template string) (*site, error) {
	folder, err := os.MkdirTemp(b.folder, "site-")
	if err != nil {
		return nil, err
	}
	options.SAM = sam.Remembering(sam.Python).AsService
	box := sandbox.New(options)
	if template != "" {
		if err := box.Default().Deploy(source, template, nil, stack.Settings{}); err != nil {
			return nil, err
		}
	}
	url, stop, err := box.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "AWS_") || strings.HasPrefix(entry, "CDK_") || strings.HasPrefix(entry, "GITHUB_")
	})
	env = append(env,
		"AWS_ENDPOINT_URL="+url, "AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION="+url, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_REGION="+fixture.Region, "AWS_DEFAULT_REGION="+fixture.Region, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"CDK_HOME="+folder, "CDK_S3_FORCE_PATH_STYLE=true", "CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=true")
	return &site{box.Default(), box, b.binary, folder, env, box.Default().Resources(), stop}, nil
}

func (s *site) run(ctx context.Context, program string, args ...string) (sample, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env = s.folder, s.env
	return timed(command)
}

// splitter runs command lines one after another. It adds up their times, and keeps the last output.
func (s *site) splitter(ctx context.Context, lines ...string) (total sample, err error) {
	for _, line := range lines {
		one, err := s.run(ctx, s.binary, strings.Fields(line)...)
		if err != nil {
			return total, err
		}
		total = sample{total.wall + one.wall, total.cpu + one.cpu, max(total.peak, one.peak), one.stdout}
	}
	return total, nil
}

// split plans and applies the default layout, and checks the result against the sandbox's record.
func (s *site) split(ctx context.Context) (sample, error) {
	took, err := s.splitter(ctx, "plan --stack "+source+" --yes", "apply --stack "+source+" --yes")
	if err != nil {
		return took, err
	}
	_, err = s.owners()
	return took, err
}

func (s *site) write(files map[string]string) error {
	var failures []error
	for name, text := range files {
		path := filepath.Join(s.folder, name)
		failures = append(failures, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600))
	}
	return errors.Join(failures...)
}

// owners gives the stack that now holds each resource first deployed. All must be there, unchanged.
func (s *site) owners() (map[string]string, error) {
	now, owners := s.Resources(), map[string]string{}
	for i, was := range s.before {
		// A transform signs a new URL for a nested stack's template every time (F66).
		same := now[i].Properties.Without("TemplateURL").Equal(was.Properties.Without("TemplateURL"))
		if is := now[i]; is.Deleted || is.Emptied || is.Owner == "" || !same {
			return nil, fmt.Errorf("%s was deleted, changed or left without an owner", was.LogicalID)
		}
		owners[was.LogicalID] = now[i].Owner
	}
	return owners, nil
}

// platform is the corpus's CDK monolith, or where that is absent a generated one of its size.
func platform() (template, name string) {
	text, err := os.ReadFile(testenv.CorpusPath("platform", "platform-prod.template.json"))
	if err != nil {
		return fixture.Platform(499), "a generated stack of 499 resources (the corpus is absent)"
	}
	return string(text), "the CDK platform stack (499 resources)"
}
