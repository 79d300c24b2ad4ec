package main

import (
	"github.com/urfave/cli/v2"

	"splitter/internal/sam"
	"splitter/internal/sandbox"
	"splitter/internal/ui"
)

func (a *app) sandboxCommand() *cli.Command {
	return &cli.Command{
		Name:  "sandbox",
		Usage: "Serve a model of CloudFormation on loopback, to rehearse against",
		Description: "It keeps everything in memory, and runs until interrupted. docs/sandbox.md lists the names for --unknown.\n\n" +
			"Example:\n  splitter sandbox --listen 127.0.0.1:4566 --latency 1s",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:4566", Usage: "a loopback `ADDRESS`; port 0 takes a free one"},
			&cli.DurationFlag{Name: "latency", Usage: "the `DURATION` of every stack operation"},
			&cli.Float64Flag{Name: "rate", Usage: "throttle above this `NUMBER` of calls a second", DefaultText: "no limit"},
			&cli.StringSliceFlag{Name: "unknown", Usage: "take the worse side of the open question with this `NAME`"},
		},
		Action: a.serveSandbox,
	}
}

func (a *app) serveSandbox(c *cli.Context) error {
	options := sandbox.Options{Latency: sandbox.Fixed(c.Duration("latency")), Throttle: sandbox.Throttle{Rate: c.Float64("rate")}}
	options.SAM = sam.Remembering(sam.Python).AsService
	for _, name := range c.StringSlice("unknown") {
		if err := options.Unknowns.Set(name); err != nil {
			return usageError{err}
		}
	}
	url, stop, err := sandbox.New(options).Listen(c.String("listen"))
	if err != nil {
		return err
	}
	defer stop()
	ui.Printf(a.out, "export AWS_ENDPOINT_URL=%s AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1 "+
		"AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox AWS_EC2_METADATA_DISABLED=true\n", url)
	ui.Printf(a.log, "The sandbox is listening. Run the line above in another shell to use it; Ctrl-C here ends it.\n")
	<-c.Done()
	return nil
}
