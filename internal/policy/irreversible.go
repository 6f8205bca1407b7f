package policy

import "github.com/drover-sh/drover"

// A hazard is a kind of command whose effect neither a sandbox nor an undo reaches.
type hazard struct {
	name   string
	action drover.Action
	reason string
	// forms has a [form] on each line. Dry runs and requests for help never match.
	forms string
}

// forgeChange is also what [deletesBranch] counts as.
const forgeChange = "forge"

// hazards are the rules of the same names in the policies workspace and ask.
var hazards = [...]hazard{
	{
		"stop-drover", drover.ActionDeny,
		"This would stop drover or its work, which other sessions depend on. Leave it running, and say in your answer if it needs a restart.", `
		drover daemon stop|restart
		drover service uninstall
		drover stop|close|cancel
		systemctl stop|restart|try-restart|reload-or-restart|kill|disable|mask|freeze ... drover*|user@*
		systemctl exit|halt|poweroff|reboot|suspend|hibernate
		service drover* stop|restart
		launchctl stop|kill|kickstart|bootout|unload|remove|disable ... *drover*
		brew services stop|restart|kill drover
		loginctl kill-*|terminate-*
		shutdown !-c|-k
		reboot|poweroff|halt`,
	},
	{
		"kill-by-name", drover.ActionDeny,
		"Choosing processes by name, port or user can end ones that are not yours. Keep the id of what you start, as in " +
			"`server & echo $! > /tmp/server.pid`, and use `kill` with that id. For one that runs already, find it with `ps`, " +
			"make sure that you started it, and write its id out. If a port is taken, use another.", `
		kill <others>
		pkill !-0|--signal=0|-P|--parent|-F|--pidfile|-V
		pkill -P=1|--parent=1
		pkill <listed> !-0|--signal=0
		killall !-0|-s=0|--signal=0|-l|--list|-V
		skill -9|-KILL|-TERM|-u|-c
		slay|fkill|fkill-cli|kill-port|killport
		taskkill.exe ... /im|//im
		fuser -k|--kill
		pm2 kill
		pm2 stop|delete|restart all
		tmux kill-server !-L|-S`,
	},
	{
		"publish", drover.ActionAsk,
		"This publishes or withdraws a package, an image or a release, which cannot be taken back, so a person has to approve it.", `
		npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|changesets|rush|vsce|ovsx publish|unpublish|deprecate
		npm|pnpm dist-tag add|rm
		pnpm recursive publish
		yarn npm publish
		yarn workspace * publish
		nx release publish
		semantic-release|release-it|np !-d|--preview|--noop !version|changelog|generate-config
		cargo publish|yank !-n
		cargo workspaces|ws publish
		cargo release -x|--execute
		twine upload
		uv|poetry|pdm|hatch|flit|rye publish
		maturin publish|upload
		setup.py ... upload
		anaconda upload|remove
		gem push|yank
		rake ... release|release:rubygem_push !-n
		mvn|mvnw ... deploy|deploy:*|release:perform|jib:build
		gradle|gradlew ... publish|*:publish|*publish*repository|*publishplugins|*publish*central*|*publishtosonatype|uploadarchives|jib !-m
		sbt ... publish|publishsigned|ci-release
		dotnet nuget push|delete
		nuget push|delete
		dart|flutter pub publish !-n
		mix hex.publish|hex.retire
		pod trunk push|delete
		cabal|stack|luarocks|conan upload
		docker|podman|nerdctl|buildah|helm|oras|crane|ko push|publish
		docker|podman|nerdctl|buildah image|manifest|compose|plugin push|publish
		docker-compose|podman-compose push
		docker|docker-buildx|docker-compose|podman|depot ... build|b|bake --push|--output=*push=true*|-o=*push=true*|--output=type=registry*|-o=type=registry*
		docker buildx imagetools create
		crane copy|cp|delete
		skopeo delete
		skopeo copy|sync * docker://*
		goreleaser !--snapshot|--skip=*publish*|--skip-publish|-v !build|check|init|healthcheck|schema|jsonschema|completion|changelog
		gh|glab|tea release|releases create|new|upload !--draft|-d
		gh release edit --draft=false`,
	},
	{
		"infrastructure", drover.ActionAsk,
		"This can destroy infrastructure or what is stored there, which cannot be taken back, so a person has to approve it.", `
		terraform|tofu|terragrunt destroy|apply
		terraform|tofu|terragrunt state rm|push
		terraform|tofu|terragrunt workspace delete
		terragrunt run-all|run destroy|apply
		pulumi destroy|down|up|update
		pulumi stack|state rm|delete
		cdk|aws-cdk|cdktf destroy|deploy
		sam|amplify|copilot delete
		serverless|sls|sst remove
		kubectl|oc delete|drain
		kubectl|oc apply --prune
		kubectl|oc replace --force
		helm uninstall|delete|del|un
		helmfile destroy|delete
		eksctl|kops|kind|minikube|flux|skaffold delete
		k3d|argocd * delete
		vagrant destroy
		nomad ... stop -purge
		aws * delete|delete-*|batch-delete-*|terminate-*|deregister-*|purge-*|schedule-key-deletion
		aws s3 rm|rb
		aws s3 sync --delete
		gcloud|az|doctl|hcloud|oci|linode-cli|scw|openstack|wrangler ... delete|delete-*|destroy|purge|terminate
		gcloud storage rm
		gsutil|bq|s3cmd rm|rb|del
		gsutil rsync -d
		rclone delete|deletefile|purge !-n
		azd down
		fly|flyctl destroy
		fly|flyctl * destroy|delete|remove|rm
		heroku destroy|*:destroy|*:delete
		vercel remove|rm
		vercel * remove|rm
		netlify|firebase *:delete|hosting:disable|database:remove
		railway down|delete
		supabase projects|branches|functions delete`,
	},
	{
		"database", drover.ActionAsk,
		"This wipes a database or a table, which cannot be taken back, so a person has to approve it.", `
		psql|pgcli|mysql|mariadb|mycli|sqlcmd|cqlsh|clickhouse|clickhouse-client|cockroach|usql|mongo|mongosh <wipe>
		sqlite3|duckdb <wipe> !:memory:|/tmp/*
		redis-cli|valkey-cli|keydb-cli <wipe>
		prisma|wrangler|turso|supabase|bq|heroku <wipe>
		dropdb|pg_dropcluster
		pg_restore -c|--clean
		mysqladmin|mariadb-admin drop
		mongorestore --drop
		prisma migrate reset
		prisma db push --force-reset|--accept-data-loss
		drizzle-kit push|push:* --force
		sequelize|sequelize-cli db:drop|db:migrate:undo:all !--env=test|NODE_ENV=test
		typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm|mikro-orm schema:drop|schema:fresh|migration:fresh
		knex migrate:rollback --all
		rails|rake ... db:drop|db:drop:*|db:reset|db:purge|db:purge:*|db:truncate_all|db:schema:load|db:structure:load|db:migrate:reset|db:seed:replant !RAILS_ENV=test
		manage.py|django-admin|django flush|reset_db|reset_schema
		manage.py|django-admin|django migrate * zero !--plan|--fake
		alembic downgrade base !--sql
		artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe !--env=testing
		console doctrine:database:drop|doctrine:schema:drop !--env=test|--dump-sql
		mix ... ecto.drop|ecto.reset !MIX_ENV=test
		dotnet ef database drop
		flyway ... clean
		liquibase dropall|drop-all
		sqlx|diesel database|db drop|reset
		dbmate drop
		migrate drop
		goose ... reset
		atlas schema clean
		supabase db reset
		supabase stop --no-backup
		heroku pg:reset
		turso db destroy
		pscale|neonctl database|databases|branch|branches|projects delete
		wp db reset|drop|clean`,
	},
	{
		forgeChange, drover.ActionAsk,
		"This merges or deletes something on a remote, which cannot be taken back, so a person has to approve it.", `
		gh|glab|tea pr|mr|pull|pulls merge|accept|m !--disable-auto
		gh pr close -d|--delete-branch
		gh|glab|tea repo|repos|project|release|releases|issue|mr|gist|run|ci|secret|variable|label|labels|cache|codespace|ssh-key|gpg-key delete|delete-asset|del|remove|rm|archive
		gh repo sync --force
		gh repo edit --visibility
		hub delete
		az repos pr update --status=completed
		gh|glab|tea|hub api -X=delete|--method=delete
		gh|glab|tea|hub api */merge|*/merges -X=put|--method=put|-X=post|--method=post|-f|-F|--field|--raw-field !-X=get|--method=get
		gh api graphql ... *mutation*{*mergepullrequest*|*mutation*{*automerge*|*mutation*{*delete*
		curl ... *api.github.com/*|*/api/v4/projects/*|*/api/v1/repos/* -X=delete|--request=delete
		curl ... *api.github.com/*/merge|*/api/v4/projects/*/merge|*/api/v1/repos/*/merge -X=put|--request=put|-X=post|--request=post`,
	},
	{
		"containers", drover.ActionAsk,
		"This removes volumes, or containers and images that may not be yours, so a person has to approve it. " +
			"Removing a container or an image of your own by its name needs no approval.", `
		docker|podman|nerdctl system|container|image|volume|network|builder|buildx|pod prune
		docker|podman|nerdctl volume rm|remove
		docker|podman|nerdctl compose down|rm -v|--volumes
		docker-compose|podman-compose down|rm -v|--volumes
		docker|podman|nerdctl rm|rmi|stop|kill <listed>
		docker|podman|nerdctl container|image rm|remove|stop|kill <listed>
		podman|buildah rm|rmi -a|--all
		podman system reset
		podman machine rm|reset
		buildah prune
		crictl rmi --prune
		colima delete`,
	},
	{
		"crontab", drover.ActionAsk,
		"This changes what the machine runs later, after the session is over, so a person has to approve it.", `
		crontab|fcrontab !-l|-T|-V
		whenever -i|--update-crontab|-w|--write-crontab|-c|--clear-crontab
		at * !-l|-c|-V
		atrm
		systemd-run --on-*`,
	},
}

// These forms start the command that follows them. The shell's reader knows those
// that any program may stand behind, such as env and sudo.
const (
	// An interpreter's argument is a program's file, and never a line of shell.
	interpreters = `
		python|py|php|ruby|node|bash|sh`
	localLaunchers = `
		npx|pnpx|bunx|uvx|corepack|cross-env|dotenv|env-cmd|shx|sail|spring
		npm exec|x
		pnpm|yarn|bun
		pnpm|yarn|bun exec|dlx|x|run
		yarn workspace *
		yarn workspaces foreach
		uv|poetry|pdm|hatch|rye|pipenv|pipx|pixi|conda|mamba|micromamba|dotenv|dotenvx|doppler|op|infisical|railway|devbox run
		uv tool run
		bundle|composer|rbenv|pyenv|asdf|mise exec
		direnv|aws-vault|mise exec *
		nix develop|shell
		nix-shell`
	// The files that a remote command names are not this machine's.
	remoteLaunchers = `
		docker|podman|nerdctl|docker-compose|podman-compose|kubectl|oc exec|run *
		docker|podman|nerdctl compose|container exec|run *
		heroku run
		ssh *`
)
