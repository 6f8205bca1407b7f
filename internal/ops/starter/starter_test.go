package starter_test

import (
	"testing"
	"testing/fstest"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/ops/starter"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestTheFileFollowsFromTheRepository(t *testing.T) {
	type files = map[string]string
	const tested = `{"scripts": {"test": "jest"}}`
	for _, c := range []struct {
		files         files
		setup, verify string
	}{
		{files{}, "", ""},
		{files{"Makefile": "build test: deps ## a=b\r\n\tgo test\r\n", "go.mod": ""}, "", "make test"},
		{files{"GNUmakefile": "check:\n", "Makefile": "test:\n"}, "", "make check"},
		{files{"Makefile": ".PHONY: test\ntest := 1\ntest: X=1\n# test:\nunit-test:\n\ttest: x\n", "go.mod": ""}, "", "go test ./..."},
		{files{"Cargo.toml": "", "package.json": "\ufeff" + tested, "package-lock.json": ""}, "npm ci", "npm run test && cargo test --workspace"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "npm install --no-package-lock", ""},
		{files{"package.json": "{"}, "", ""},
		{files{"package.json": tested, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm run test"},
		{files{"package.json": tested, "yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable", "yarn run test"},
		{files{"package.json": `{"packageManager": "bun@1", "scripts": {"build": "tsc"}}`, "yarn.lock": "", "bun.lock": ""}, "bun install --frozen-lockfile", "bun run build"},
		{files{"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "uv sync --locked --all-extras", "uv run --with pytest python -m pytest"},
		{files{"pyproject.toml": "[tool.poetry]", "tests/conftest.py": ""}, "poetry install", "poetry run python -m pytest"},
		{files{"pyproject.toml": "[project]\n[tool.pytest]"}, "python3 -m venv .venv && .venv/bin/pip install pytest -e .", ".venv/bin/python -m pytest"},
		{files{"pyproject.toml": "[tool.black]", ".env/bin/python": ""}, "", ""},
		{files{".env": "A=b"}, `if [ -f "$DROVER_REPO/.env" ] && [ ! -e .env ]; then cp "$DROVER_REPO/.env" .env; fi`, ""},
	} {
		root := fstest.MapFS{}
		for name, content := range c.files {
			root[name] = &fstest.MapFile{Data: []byte(content)}
		}
		cfg, err := config.Default().WithRepoFile("f", []byte(starter.Detect(root).File()))
		assert.NoError(t, err)
		assert.Equal(t, config.Task{Worktree: true, Verify: c.verify, Review: true, Land: drover.LandManual, Strategy: drover.StrategySquash}, cfg.Task)
		assert.Equal(t, []any{c.setup, 0, int64(2000)}, []any{cfg.Worktree.Setup, len(cfg.Ignored), cfg.Budgets.Task.ToolCalls})
	}
}
