package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/search"
)

func solveCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "solve PROBLEM", Short: "Solve a placement problem", Args: one("a problem file"),
		Example: "  weir plan examples/ships/workflow.yaml --problem ships.json\n  weir solve ships.json --json",
	}
	var config search.Config
	searchFlags(cmd, &config.Algorithm, &config.TimeLimit)
	asJSON := cmd.Flags().Bool("json", false, "Print the result as JSON.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		problem, err := readProblem(args[0])
		if err != nil {
			return problemError(args[0], err)
		}
		result, err := search.Solve(cmd.Context(), problem, config)
		if err != nil {
			return problemError(args[0], err)
		}
		if *asJSON {
			err = json.NewEncoder(c.stdout).Encode(result)
		} else {
			err = c.print(draw.Solution(problem, result))
		}
		if err == nil && result.Status == search.Infeasible {
			return exit(exitNoPlan)
		}
		return err
	}
	return cmd
}

// readProblem reads a problem file, which may be gzipped.
func readProblem(path string) (*search.Problem, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil && info.Size() > search.MaxFileBytes {
		return nil, diag.Errorf(diag.Pos{File: path}, "the file is larger than the limit of %d MiB", search.MaxFileBytes>>20)
	} else if err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(f, search.MaxFileBytes+1)); err != nil {
		return nil, err
	}
	text := data.Bytes()
	if bytes.HasPrefix(text, []byte{0x1f, 0x8b}) {
		unpacked, err := gzip.NewReader(&data)
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(unpacked, search.MaxFileBytes+1))
		}
		if err != nil {
			return nil, diag.Errorf(diag.Pos{File: path}, "the gzip data is damaged: %v", err)
		}
	}
	return search.Read(text)
}

// problemError gives the search's mistakes, which know nothing of files, the usual form.
func problemError(path string, err error) error {
	var errs diag.List
	for _, one := range diag.Split(err) {
		var input *search.InputError
		var unreadable *fs.PathError
		switch {
		case errors.As(one, &input):
			errs.Addf(diag.Pos{File: path, Line: input.Line, Column: input.Column}, "%s", input.Message)
		case errors.As(one, &unreadable):
			errs.Addf(diag.Pos{}, "cannot read %q: %v", path, unreadable.Err)
		default:
			errs.Add(one)
		}
	}
	return errs.Err()
}
