package session

import (
	"context"
	"errors"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/stack"
)

// MovedReference is a replacing property that takes text from Parameter Store, which no longer holds what the resource has.
type MovedReference struct {
	Property string
	Keys     []string
}

// MovedReferences finds the properties for which any update would replace a resource. A dynamic reference with no version
// is resolved at execution, unseen by previews and by drift detection (F56). properties are evaluated.
// unread names those that could not be compared.
func (s *Session) MovedReferences(
	ctx context.Context, resource stack.Resource, properties *cfn.Node,
) (moved []MovedReference, unread []string, err error) {
	facts := catalog.Lookup(resource.Type)
	for _, property := range properties.Entries() {
		keys := cfn.StoredKeys(property.Value.Scalar())
		if len(keys) == 0 || !cfn.IsKnown(property.Value) || !facts.Replaces(property.Key) || catalog.IsCustom(resource.Type) {
			continue
		}
		stored, err := s.Cloud.Parameters(ctx, keys)
		if err != nil {
			return nil, nil, err
		}
		next := strings.ToLower(cfn.ResolveStored(property.Value.Text, func(key string) (string, bool) { return stored[key], true }))
		// Where this is not the type's whole identifier, the resource is not found.
		live, err := s.ReadLive(ctx, resource.Type, stack.Identifier{{Value: resource.PhysicalID}})
		// A store's physical id shows its name too, so that takes no permission.
		has, isStoreName := strings.ToLower(live.Get(property.Key).Scalar()), facts.Stateful && property.Key == facts.NameProperty
		isUnreadable := errors.Is(err, stack.ErrRejected) || errors.Is(err, stack.ErrUnsupported) || errors.Is(err, stack.ErrNotFound)
		if isExcused := isUnreadable || isStoreName && errors.Is(err, stack.ErrDenied); err != nil && !isExcused {
			return nil, nil, err
		}
		var isSame bool
		switch {
		case strings.Contains(next, "{{resolve:"), has == "" && !isStoreName:
			unread = append(unread, property.Key)
			continue
		case has == "":
			isSame = strings.Contains(strings.ToLower(resource.PhysicalID), next)
		case isStoreName:
			isSame = has == next
		default:
			isSame = has == next || isFullerSpelling(has, next) || isFullerSpelling(next, has)
		}
		if !isSame {
			moved = append(moved, MovedReference{property.Key, keys})
		}
	}
	return moved, unread, nil
}

// isFullerSpelling recognises what a service may give back for a value: an ARN for a name, or a fuller version.
func isFullerSpelling(long, short string) bool {
	isItsARN := strings.HasPrefix(long, "arn:") && (strings.HasSuffix(long, "/"+short) || strings.HasSuffix(long, ":"+short))
	return isItsARN || strings.HasPrefix(long, short+".")
}
