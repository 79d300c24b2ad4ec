package stack

// Upload is a local file, and the object in S3 that it is to be.
type Upload struct {
	Path, Bucket, Key string
	// Encryption and KMSKey are empty for the bucket's own default.
	Encryption, KMSKey string
}
