package session

import (
	"context"
	"slices"
	"sync"

	"splitter/internal/stack"
)

// ReadingOnce gives a session that asks only once for each stack's description, template and resources.
// It is for one command that changes no stack, so that its parts can share one view of them.
func (s *Session) ReadingOnce() *Session {
	once := *s
	once.Cloud = &readOnce{Cloud: s.Cloud}
	return &once
}

type readOnce struct {
	Cloud
	descriptions, templates, resources sync.Map
}

// remembered keeps what read gives, unless it fails.
func remembered[T any](answers *sync.Map, key string, read func() (T, error)) (T, error) {
	if answer, ok := answers.Load(key); ok {
		return answer.(T), nil
	}
	answer, err := read()
	if err == nil {
		answers.Store(key, answer)
	}
	return answer, err
}

func (c *readOnce) Describe(ctx context.Context, name string) (*stack.Description, error) {
	d, err := remembered(&c.descriptions, name, func() (*stack.Description, error) { return c.Cloud.Describe(ctx, name) })
	if err != nil {
		return nil, err
	}
	return new(*d), nil
}

func (c *readOnce) Template(ctx context.Context, name string, stage stack.Stage) (string, error) {
	return remembered(&c.templates, name+" "+string(stage), func() (string, error) { return c.Cloud.Template(ctx, name, stage) })
}

func (c *readOnce) Resources(ctx context.Context, name string) ([]stack.Resource, error) {
	resources, err := remembered(&c.resources, name, func() ([]stack.Resource, error) { return c.Cloud.Resources(ctx, name) })
	return slices.Clone(resources), err
}

// AwaitStack forgets everything, since it is called for a stack that is changing.
func (c *readOnce) AwaitStack(ctx context.Context, name string, onEvent func(stack.Event)) (*stack.Description, error) {
	d, err := c.Cloud.AwaitStack(ctx, name, onEvent)
	c.descriptions.Clear()
	c.templates.Clear()
	c.resources.Clear()
	return d, err
}
