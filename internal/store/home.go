package store

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Home returns the folder of the user's store, which need not exist:
// $WEIR_HOME, or else "weir" in the user's data folder.
func Home() (string, error) { return home(runtime.GOOS) }

func home(system string) (string, error) {
	if dir := os.Getenv("WEIR_HOME"); dir != "" {
		return dir, nil
	}
	variable, within := "XDG_DATA_HOME", ".local/share"
	switch system {
	case "darwin":
		within = "Library/Application Support"
	case "windows":
		variable, within = "LocalAppData", "AppData/Local"
	}
	// The XDG specification has a relative path ignored.
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "weir"), nil
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for the store: %w; set WEIR_HOME to one", err)
	}
	return filepath.Join(dir, within, "weir"), nil
}
