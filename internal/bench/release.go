package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

const (
	platformStack = "platform-prod"
	loginCode     = "login/index.js"
)

// releases are two equal sandboxes that share one folder with the platform app. Ours is split, and the peer's is not.
type releases struct {
	ours, peer *site
	// syntheses are the times that cdk synth has taken.
	syntheses []time.Duration
}

// release deploys new code for one function of the platform app, with splitter deploy and with cdk deploy.
func (b *bench) release(ctx context.Context) (err error) {
	var r releases
	for _, s := range []**site{&r.ours, &r.peer} {
		if *s, err = b.newSite(sandbox.Fixed(time.Second), ""); err != nil {
			return err
		}
		defer (*s).close()
	}
	r.peer.folder = r.ours.folder
	if err := r.setUp(ctx); err != nil {
		return err
	}
	ours, peer, err := r.time(ctx, true)
	if err != nil {
		return err
	}
	b.target("A code-only release of the CDK platform app from its assembly, every stack operation taking 1 s (simulated)",
		duration(ours), "`cdk deploy` of the one stack: "+duration(peer), peer.Seconds()/ours.Seconds(), atLeast("%.1fx faster", 2))
	if ours, peer, err = r.time(ctx, false); err != nil {
		return err
	}
	b.target("The same with synthesis (simulated)",
		duration(ours), "`cdk deploy`: "+duration(peer), peer.Seconds()/ours.Seconds(), atLeast("%.1fx faster", 2))
	synthesis := middle(r.syntheses)
	b.notes = append(b.notes, fmt.Sprintf("`cdk synth` alone takes %s, so a release with synthesis that cost nothing else would be %.1fx faster.",
		duration(synthesis), peer.Seconds()/synthesis.Seconds()))
	return nil
}

func cdkDeploy(more ...string) []string {
	return append([]string{"deploy", "--require-approval", "never", "--no-notices"}, more...)
}

// setUp has the CDK CLI deploy the app to both, with the code of one function in an asset, and splits ours.
func (r *releases) setUp(ctx context.Context) error {
	app := filepath.Join(testenv.Root(), "e2e", "cdk", "testdata", "platform")
	code, err := os.ReadFile(filepath.Join(app, "app.js"))
	if err != nil {
		return err
	}
	if err := os.CopyFS(r.ours.folder, os.DirFS(app)); err != nil {
		return err
	}
	const inline = "lambda.Code.fromInline("
	edited := strings.Replace(string(code), inline, "name === 'Login' ? lambda.Code.fromAsset('login') : "+inline, 1)
	if err := r.ours.write(map[string]string{"app.js": edited}); err != nil {
		return err
	}
	if err := r.changeCode(ctx, true); err != nil {
		return err
	}
	for _, s := range []*site{r.ours, r.peer} {
		s.box.S3().Put("cdk-hnb659fds-assets-"+fixture.Account+"-"+fixture.Region, "bootstrapped", nil)
		if _, err := s.run(ctx, "cdk", cdkDeploy("--app", "cdk.out")...); err != nil {
			return err
		}
	}
	_, err = r.ours.splitter(ctx, "plan --yes --template cdk.out --stack "+platformStack, "apply --yes --stack "+platformStack)
	return err
}

func (r *releases) changeCode(ctx context.Context, synthesize bool) error {
	err := r.ours.write(map[string]string{loginCode: fmt.Sprintf("exports.handler = () => %d;", len(r.peer.Effects()))})
	if err != nil || !synthesize {
		return err
	}
	took, err := r.ours.run(ctx, "cdk", "synth", "--quiet", "--no-notices")
	r.syntheses = append(r.syntheses, took.wall)
	return err
}

// time gives each tool's median of three releases. They take turns, so that a busy moment costs both alike.
func (r *releases) time(ctx context.Context, fromAssembly bool) (ours, peer time.Duration, err error) {
	ourArgs, peerArgs := []string{"deploy", "--yes", "--stack", platformStack}, cdkDeploy()
	if fromAssembly {
		ourArgs, peerArgs = append(ourArgs, "--template", "cdk.out"), cdkDeploy("--app", "cdk.out")
	}
	ourTimes, peerTimes := make([]time.Duration, 3), make([]time.Duration, 3)
	for i := range ourTimes {
		if err := r.changeCode(ctx, fromAssembly); err != nil {
			return 0, 0, err
		}
		if ourTimes[i], err = r.ours.timeRelease(ctx, r.ours.binary, ourArgs); err != nil {
			return 0, 0, err
		}
		if peerTimes[i], err = r.peer.timeRelease(ctx, "cdk", peerArgs); err != nil {
			return 0, 0, err
		}
	}
	return middle(ourTimes), middle(peerTimes), nil
}

func middle(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)/2]
}

// timeRelease runs a command that must update the code of one function, and nothing else.
func (s *site) timeRelease(ctx context.Context, program string, args []string) (time.Duration, error) {
	effects := len(s.Effects())
	took, err := s.run(ctx, program, args...)
	if err != nil {
		return 0, err
	}
	done := withoutNewSignatures(s.Effects()[effects:])
	if len(done) != 1 || !slices.Equal(done[0].Properties, []string{"Code"}) {
		return 0, fmt.Errorf("%s should have updated the code of one function, and did this: %v", program, done)
	}
	return took.wall, nil
}

// withoutNewSignatures leaves out that a transform signs a new URL for a nested stack's template every time (F66).
func withoutNewSignatures(effects []sandbox.Effect) []sandbox.Effect {
	return slices.DeleteFunc(effects, func(e sandbox.Effect) bool { return slices.Equal(e.Properties, []string{"TemplateURL"}) })
}
