package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"path"
	"time"

	"github.com/klauspost/compress/gzip"
)

type file struct {
	name string
	mode int64
	data []byte
}

// archive returns a .tar.gz of the files within one folder. It says nothing of who made it, or when.
func archive(folder string, modified time.Time, files []file) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipper)
	for _, f := range files {
		if err := writer.WriteHeader(&tar.Header{Name: path.Join(folder, f.name), Mode: f.mode, Size: int64(len(f.data)), ModTime: modified}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), zipper.Close())
	return packed.Bytes(), err
}
