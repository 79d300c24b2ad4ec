package migrate

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
)

func (r *run) secretHash(name, value string) string {
	// The key length is valid, which is all that could fail.
	key, _ := pbkdf2.Key(sha256.New, value, []byte(r.Plan.SourceID+name), 100_000, sha256.Size)
	return hex.EncodeToString(key[:2])
}

// hash stands in for a live value in the journal.
func (r *run) hash(value string) string {
	sum := sha256.Sum256([]byte(r.Plan.SourceID + value))
	return hex.EncodeToString(sum[:6])
}
