package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

// Ask calls a function of a Python script, which takes its name as an argument, reads its arguments as a JSON list and prints its answer as JSON.
func Ask(python, script, function string, answer any, arguments []any, environment ...string) error {
	asked, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	command := exec.Command(python, script, function)
	command.Stdin, command.Stderr, command.Env = bytes.NewReader(asked), os.Stderr, append(os.Environ(), environment...)
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("%s %s: %w", script, function, err)
	}
	return json.Unmarshal(output, answer)
}
