package session

import (
	"context"
	"errors"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/impact"
	"splitter/internal/stack"
)

// NestedStore is a resource that holds data inside a nested stack.
type NestedStore struct {
	// Path is the logical ids that lead to it, such as "Database/Cluster".
	Path, Type, PhysicalID string
	// Retained says that it would outlive the deletion of the nested stack.
	Retained bool
}

// StoresIn lists the data that a nested stack holds, at any depth.
func (s *Session) StoresIn(ctx context.Context, nested stack.Resource) ([]NestedStore, error) {
	if !stack.IsNested(nested.Type) || nested.PhysicalID == "" {
		return nil, nil
	}
	resources, err := s.Cloud.Resources(ctx, nested.PhysicalID)
	if errors.Is(err, stack.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var isRetained func(id string) bool
	var stores []NestedStore
	for _, r := range resources {
		inner, err := s.StoresIn(ctx, r)
		if err != nil {
			return nil, err
		}
		if catalog.HoldsData(r.Type) && r.PhysicalID != "" {
			inner = []NestedStore{{Path: r.LogicalID, Type: r.Type, PhysicalID: r.PhysicalID}}
		}
		if len(inner) == 0 || !r.IsHeld() {
			continue
		}
		if isRetained == nil {
			if isRetained, err = s.retainedIn(ctx, nested.PhysicalID); err != nil {
				return nil, err
			}
		}
		for _, store := range inner {
			store.Path, store.Retained = nested.LogicalID+"/"+store.Path, store.Retained || isRetained(r.LogicalID)
			stores = append(stores, store)
		}
	}
	return stores, nil
}

// retainedIn tells which of a stack's resources would outlive it. One whose policy cannot be worked out (F6) would not.
func (s *Session) retainedIn(ctx context.Context, stackID string) (func(id string) bool, error) {
	text, err := s.Cloud.Template(ctx, stackID, stack.Processed)
	if err != nil {
		return nil, err
	}
	t, unreadable := cfn.Parse(text)
	if unreadable != nil {
		return func(string) bool { return false }, nil
	}
	var env cfn.Environment
	hasComputedPolicy := func(r cfn.Resource) bool { return r.Node.Get("DeletionPolicy").Entries() != nil }
	if slices.ContainsFunc(t.Resources(), hasComputedPolicy) {
		description, err := s.Cloud.Describe(ctx, stackID)
		if err != nil {
			return nil, err
		}
		env = impact.Deployed(description, t, nil).Environment(s.Caller)
	}
	evaluator := cfn.NewEvaluator(t, env)
	return func(id string) bool {
		policy, err := evaluator.Eval(t.Root.Get("Resources", id, "DeletionPolicy"))
		return err == nil && cfn.Retains(policy.Scalar())
	}, nil
}
