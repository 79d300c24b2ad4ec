// Package toolchain says what the tools that make templates hand over: one whole template, the
// settings that go with it, and its uploads. Each tool has a package of its own that gives a Source.
package toolchain

import (
	"context"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// Source is a tool's project or output. It is safe for concurrent use.
type Source interface {
	// Version gives what the source holds for one stack. It may run the tool, but changes nothing in AWS.
	Version(ctx context.Context, target Target) (*Version, error)
}

// Target is the stack that a version is wanted for.
type Target struct {
	// Stack may be empty if the source holds only one.
	Stack string
	// Caller is empty for a command that uses no account.
	Caller stack.Caller
	// Environ gives the environment in which a tool has the caller's credentials and region. Nil means our own.
	Environ func(context.Context) ([]string, error)
}

// Version is one version of the whole.
type Version struct {
	Template *cfn.Template
	Delivery
}

// Delivery is how the tool itself would deploy a template. It is empty for a plain file.
type Delivery struct {
	// Account and Region are set if the tool sends the stack to those, whatever the credentials are for.
	Account, Region string
	Roles           stack.Roles
	// Settings, if not nil, are the tool's for the stack. Its tags take the place of the deployed ones.
	Settings *stack.Settings
	// Parameters are values that the tool sends along. Those that the operator gives win.
	Parameters map[string]string
	// Uploads is nil if there are none.
	Uploads Uploads
	// Foundation names the resources of the source that must exist before the uploads, such as their bucket. They read no others.
	Foundation []string
	// KeyPrefix starts the key of every upload that the tool has ever put in that bucket. A destroy deletes those.
	KeyPrefix string
	// Notes are for the operator of a deploy.
	Notes []string
	// Undeployable says why the template may be read, and not deployed.
	Undeployable error
	// ForAnotherStack says that the version was made for another environment, whose policies and uploads are not this one's.
	// It is then Undeployable too.
	ForAnotherStack error
	// Unsplittable says what in the project would go wrong once the stack is split.
	Unsplittable error
}

// Uploads are the files and images that a template names. Publishing them twice does no harm.
type Uploads interface {
	// Publish puts all of them where the template expects them.
	Publish(ctx context.Context, site Site) error
	// PublishForPreview publishes only what CloudFormation reads to make a change set, such as nested templates.
	PublishForPreview(ctx context.Context, site Site) error
}

// Site is the environment that a version is deployed to, for a tool that has no program to upload with.
type Site interface {
	Upload(ctx context.Context, upload stack.Upload) error
	// PhysicalID is that of a resource of the source, and empty if there is none.
	PhysicalID(logicalID string) string
}

// Plain is a template that comes with nothing else.
type Plain struct{ Template *cfn.Template }

// Version gives the same template for every stack.
func (p Plain) Version(context.Context, Target) (*Version, error) {
	return &Version{Template: p.Template}, nil
}
