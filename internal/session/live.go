package session

import (
	"context"
	"fmt"

	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// ReadLive gives the properties that a resource has now.
func (s *Session) ReadLive(ctx context.Context, typeName string, identifier stack.Identifier) (*cfn.Node, error) {
	text, err := s.Cloud.ReadResource(ctx, typeName, identifier)
	if err != nil {
		return nil, err
	}
	live, err := cfn.ParseDocument(text)
	if err != nil {
		return nil, fmt.Errorf("read the live properties of %s %s: %w", typeName, identifier, err)
	}
	return live, nil
}
