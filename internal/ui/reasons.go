package ui

import (
	"slices"
	"strconv"
	"strings"
)

// Reason is one explanation, and the resources that it is true of.
type Reason struct {
	Why string
	IDs []string
}

// Reasons gathers resources by their explanation, in the order first seen.
type Reasons []Reason

// Add notes a resource's explanation.
func (reasons *Reasons) Add(id, why string) {
	i := slices.IndexFunc(*reasons, func(r Reason) bool { return r.Why == why })
	if i < 0 {
		i, *reasons = len(*reasons), append(*reasons, Reason{Why: why})
	}
	(*reasons)[i].IDs = append((*reasons)[i].IDs, id)
}

// String names up to three resources. Of more, it names the first and counts the rest.
func (r Reason) String() string {
	if n := len(r.Unnamed()); n > 0 {
		return r.IDs[0] + " and " + strconv.Itoa(n) + " more: " + r.Why
	}
	return strings.Join(r.IDs, ", ") + ": " + r.Why
}

// Unnamed lists the resources that String only counts.
func (r Reason) Unnamed() []string {
	if len(r.IDs) > 3 {
		return r.IDs[1:]
	}
	return nil
}

// withReason says where a resource goes and, if there is a reason to give, why.
func withReason(where, why string) string {
	if why == "" {
		return where
	}
	return where + ", as " + why
}
