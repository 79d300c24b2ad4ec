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
	releasesTimed = 3
	loginCode     = "login/index.js"
)

// releases are two equal sandboxes that share one folder with the platform app. Ours is split, and the peer's is not.
type releases struct{ ours, peer *site }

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
	// The kinds of release and the tools take turns, so that a busy moment costs all alike.
	var fromAssembly, withSynthesis releaseTimes
	var syntheses []time.Duration
	for range releasesTimed {
		synthesis, err := r.synthesizeNewCode(ctx)
		if err != nil {
			return err
		}
		syntheses = append(syntheses, synthesis)
		if err := r.time(ctx, &fromAssembly, []string{"--template", "cdk.out"}, []string{"--app", "cdk.out"}); err != nil {
			return err
		}
		if err := r.changeCode(); err != nil {
			return err
		}
		if err := r.time(ctx, &withSynthesis, nil, nil); err != nil {
			return err
		}
	}
	target := func(work, peerName string, times releaseTimes) {
		ours, peer := middle(times.ours), middle(times.peer)
		b.target(work, duration(ours), peerName+": "+duration(peer), peer.Seconds()/ours.Seconds(), atLeast("%.1fx faster", 2))
	}
	target("A code-only release of the CDK platform app from its assembly, every stack operation taking 1 s (simulated)",
		"`cdk deploy` of the one stack", fromAssembly)
	target("The same with synthesis (simulated)", "`cdk deploy`", withSynthesis)
	synthesis := middle(syntheses)
	b.notes = append(b.notes, fmt.Sprintf("`cdk synth` alone takes %s. A release that cost only that and its stack operation would be %.1fx faster.",
		duration(synthesis), middle(withSynthesis.peer).Seconds()/(synthesis+time.Second).Seconds()))
	return nil
}

func cdkDeploy(more ...string) []string {
	return append([]string{"deploy", "--require-approval", "never", "--no-notices"}, more...)
}

// setUp has the CDK CLI deploy the app to both, with the code of one function in an asset, and splits ours.
func (r releases) setUp(ctx context.Context) error {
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
	if _, err := r.synthesizeNewCode(ctx); err != nil {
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

func (r releases) changeCode() error {
	return r.ours.write(map[string]string{loginCode: fmt.Sprintf("exports.handler = () => %d;", len(r.peer.Effects()))})
}

func (r releases) synthesizeNewCode(ctx context.Context) (time.Duration, error) {
	if err := r.changeCode(); err != nil {
		return 0, err
	}
	took, err := r.ours.run(ctx, "cdk", "synth", "--quiet", "--no-notices")
	return took.wall, err
}

// releaseTimes are what each tool took for releases of one kind.
type releaseTimes struct{ ours, peer []time.Duration }

// time has each tool make one release, with these further arguments.
func (r releases) time(ctx context.Context, times *releaseTimes, ourArgs, peerArgs []string) error {
	ours, err := r.ours.timeRelease(ctx, r.ours.binary, append([]string{"deploy", "--yes", "--stack", platformStack}, ourArgs...))
	if err != nil {
		return err
	}
	peer, err := r.peer.timeRelease(ctx, "cdk", cdkDeploy(peerArgs...))
	times.ours, times.peer = append(times.ours, ours), append(times.peer, peer)
	return err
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
