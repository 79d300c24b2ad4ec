package canary

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/internal/stackop"
	"splitter/plan"
	"splitter/runbook"
)

// remove deletes all that the canary made, without the engine, which may be what failed.
// It lists what is left.
func (c *canary) remove(ctx context.Context) []string {
	c.session.Note(runbook.Verify, "Removing all that the canary made")
	left := []string{}
	try := func(what string, err error) {
		if err != nil {
			left = append(left, fmt.Sprintf("%s: %v", what, err))
		}
	}
	// The stack that has the role's policy goes before the one that has the role.
	stacks := []string{c.session.Source, c.target()}
	if c.movesPolicies {
		slices.Reverse(stacks)
	}
	for _, name := range stacks {
		try("the stack "+name, c.deleteStack(ctx, name))
	}
	// Only a run that has begun can have retained anything.
	if saved, err := session.Load(ctx, c.session.Store); err == nil && migrate.StageOf(saved) != migrate.Planned {
		try(fmt.Sprintf("the log group %s and the role %s", c.physical[logs], c.physical[role]), c.deleteRetained(ctx))
		try("the stack "+c.leftoversStack(), c.deleteStack(ctx, c.leftoversStack()))
	}
	try("the run's copy in the bucket", c.deleteCopy(ctx))
	return left
}

// deleteStack deletes one of the canary's stacks, unless someone has put a resource of their own in it.
func (c *canary) deleteStack(ctx context.Context, name string) error {
	t, err := cfn.Parse(monolith + morePolicies)
	if err != nil {
		return err
	}
	return stackop.Delete(ctx, c.cloud, name, stackop.DeleteOptions{
		MayHold: func(r stack.Resource) bool {
			return t.Has(r.LogicalID) || runbook.IsMarker(r) || runbook.IsStandIn(r.LogicalID)
		},
		LiftProtection: true,
	})
}

// deleteRetained imports what has outlived the stacks into one more, to be deleted with it:
// splitter deletes nothing but through CloudFormation.
func (c *canary) deleteRetained(ctx context.Context) error {
	t, err := cfn.Parse(monolith)
	if err != nil {
		return err
	}
	var imports []stack.ResourceImport
	var resources []cfn.Field
	for _, id := range []string{logs, filter, role} {
		if _, err := c.read(ctx, c.identify(id)); errors.Is(err, stack.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		written, _ := t.Resource(id)
		n := cfn.Rewrite(written.Node, func(read cfn.Reference) *cfn.Node {
			if len(imports) > 0 && imports[0].LogicalID == read.Name {
				// The reference stays, so that the filter is deleted before its group.
				return nil
			}
			return cfn.NewString(c.physical[read.Name])
		})
		for _, policy := range plan.Policies() {
			n = n.With(policy, cfn.NewString("Delete"))
		}
		imports, resources = append(imports, c.identify(id)), append(resources, cfn.Pair(id, n))
	}
	if len(imports) == 0 {
		return nil
	}
	leftovers := cfn.New(cfn.NewMap(cfn.Pair("Resources", cfn.NewMap(resources...))), cfn.JSON)
	importRequest := request(c.leftoversStack(), stack.Import, leftovers.Text())
	importRequest.Imports = imports
	return c.deploy(ctx, importRequest)
}

// objects lists the run's copy.
func (c *canary) objects(ctx context.Context) (bucket string, keys []string, err error) {
	if bucket, err = c.cloud.BucketName(ctx); err != nil {
		return "", nil, err
	}
	keys, err = c.cloud.ListObjects(ctx, bucket, c.session.CopyPrefix())
	return bucket, keys, err
}

func (c *canary) deleteCopy(ctx context.Context) error {
	bucket, keys, err := c.objects(ctx)
	if errors.Is(err, stack.ErrNotFound) {
		return nil
	}
	for _, key := range keys {
		err = errors.Join(err, c.cloud.DeleteObject(ctx, bucket, key))
	}
	if err != nil || c.hadBucket {
		return err
	}
	return c.cloud.RemoveOwnBucketIfEmpty(ctx)
}
