package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Find lists, in order, the stacks that have saved state in a local folder. An empty stackName means all.
func Find(location, stackName string) ([]Key, error) {
	if strings.HasPrefix(location, "s3://") {
		return nil, fmt.Errorf("the state in %s can only be found with an AWS account and a stack name", location)
	}
	root, err := localRoot(location)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(root); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("look for saved state: %w", err)
	}
	files, err := fs.Glob(os.DirFS(root), "*/*/*/[^.]*")
	if err != nil {
		return nil, fmt.Errorf("look for saved state in %s: %w", root, err)
	}
	var keys []Key
	for _, file := range files {
		if parts := strings.Split(file, "/"); stackName == "" || parts[2] == stackName {
			keys = append(keys, Key{Account: parts[0], Region: parts[1], Stack: parts[2]})
		}
	}
	return slices.Compact(keys), nil
}
