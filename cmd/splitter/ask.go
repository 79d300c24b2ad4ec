package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"splitter/internal/ui"
)

// answer waits for read, or for Ctrl-C.
func answer(ctx context.Context, read func() (string, error)) (string, error) {
	type reply struct {
		text string
		err  error
	}
	replies := make(chan reply, 1)
	go func() {
		text, err := read()
		replies <- reply{text, err}
	}()
	select {
	case r := <-replies:
		return r.text, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// confirm asks a question that only the word yes agrees to. Any other answer gives declined.
func (a *app) confirm(ctx context.Context, question string, declined error) error {
	ui.Printf(a.log, "%s Type yes to agree: ", question)
	text, err := answer(ctx, func() (string, error) { return bufio.NewReader(a.in).ReadString('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !strings.EqualFold(strings.TrimSpace(text), "yes") {
		return declined
	}
	return nil
}

// askSecrets adds to the given values those of the NoEcho parameters that the operator types, unseen.
func (a *app) askSecrets(ctx context.Context, names []string, given map[string]string) (map[string]string, error) {
	values := map[string]string{}
	maps.Copy(values, given)
	maps.DeleteFunc(values, func(name, _ string) bool { return !slices.Contains(names, name) })
	for _, name := range names {
		if _, ok := values[name]; ok || !a.interactive {
			continue
		}
		value, err := a.askSecret(ctx, name)
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	return values, nil
}

func (a *app) askSecret(ctx context.Context, name string) (string, error) {
	fd := int(a.in.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// Ctrl-C leaves the read behind, with echo still off.
	defer func() { _ = term.Restore(fd, before) }()
	ui.Printf(a.log, "Value of the NoEcho parameter %s (hidden): ", name)
	defer ui.Printf(a.log, "\n")
	return answer(ctx, func() (string, error) {
		typed, err := term.ReadPassword(fd)
		return string(typed), err
	})
}

// requireConsent fails for a command that could be given no consent. does says what it would do, and orElse adds to the remedy.
func (a *app) requireConsent(c *cli.Context, does, orElse string) error {
	if c.Bool("yes") || a.interactive {
		return nil
	}
	return fmt.Errorf("there is no terminal to ask on, and this %s\n  Add --yes to go ahead%s", does, orElse)
}
