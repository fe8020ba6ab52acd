BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('daa7679a-97b0-4521-a315-56a47eef874e','1',1798175023000,1798175023000,'gradeline');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	repo TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	details JSON NOT NULL, 
	ticket TEXT NOT NULL, 
	starts INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	received_at DATETIME NOT NULL, 
	due_at DATETIME NOT NULL, 
	done_at DATETIME, 
	CONSTRAINT pk_events PRIMARY KEY (id), 
	CONSTRAINT uq_events_key UNIQUE ("key")
);
INSERT INTO "events" VALUES(1,'8b2d2fb0-5324-40ee-a419-55fb16f3f096','acme/widgets','1','changed','{}','7aad292b-b3df-4968-b12a-ce4d77de6960',1,0,'2026-12-25 05:03:44.533396','2026-12-25 05:03:44.532435','2026-12-25 05:03:47.370064');
INSERT INTO "events" VALUES(2,'1ad58505-5e31-4ee4-95e5-da262dd051a5','acme/widgets','1','regrade','{}','1ad58505-5e31-4ee4-95e5-da262dd051a5',1,0,'2026-12-25 05:03:46.265075','2026-12-25 05:03:46.264905','2026-12-25 05:03:47.755843');
INSERT INTO "events" VALUES(3,'2d33565c-60f1-4115-84e7-be11a6524b02','acme/widgets','1','command','{}','4a5e4190-1b30-40f5-9d5c-7b4bba41acf5',1,0,'2026-12-25 05:03:47.802899','2026-12-25 05:03:47.802608','2026-12-25 05:03:47.908382');
INSERT INTO "events" VALUES(4,'ab2ff1c0-52e2-4528-a973-bdfa6100ca97','acme/widgets','1','changed','{}','f9a9d80b-4cb3-4c6b-9b03-8ffba6aeaa09',1,0,'2026-12-25 05:03:47.924396','2026-12-25 05:03:47.924212','2026-12-25 05:03:48.302687');
INSERT INTO "events" VALUES(5,'244aefaa-6780-4915-b535-c6f35a9a29d4','acme/widgets','1','regrade','{}','244aefaa-6780-4915-b535-c6f35a9a29d4',1,0,'2026-12-25 05:03:48.856408','2026-12-25 05:03:48.856283','2026-12-25 05:03:49.032574');
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE finding_fates (
	pull_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	item TEXT NOT NULL, 
	fate TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_finding_fates PRIMARY KEY (pull_id, "key"), 
	CONSTRAINT fk_finding_fates_pull_id FOREIGN KEY(pull_id) REFERENCES pull_requests (id) ON DELETE CASCADE
);
INSERT INTO "finding_fates" VALUES(1,'028c3025fe374c85','A.1','waived','2026-12-25 05:03:47.319388');
INSERT INTO "finding_fates" VALUES(1,'f47c60d7b0d46204','A.2','open','2026-12-25 05:03:47.319393');
INSERT INTO "finding_fates" VALUES(1,'ca56de246dc1db64','A.2','fixed','2026-12-25 05:03:47.319394');
CREATE TABLE gpu_approvals (
	repo TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	head TEXT NOT NULL, 
	approved_by TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_gpu_approvals PRIMARY KEY (repo, number, head)
);
CREATE TABLE gpu_arrays (
	job TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT pk_gpu_arrays PRIMARY KEY (job, digest, part), 
	CONSTRAINT fk_gpu_arrays_job FOREIGN KEY(job) REFERENCES gpu_jobs (id) ON DELETE CASCADE
);
CREATE TABLE gpu_base_runs (
	repo TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	known TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_gpu_base_runs PRIMARY KEY (repo, "key")
);
CREATE TABLE gpu_jobs (
	id TEXT NOT NULL, 
	repo TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	fork BOOLEAN NOT NULL, 
	clone_url TEXT NOT NULL, 
	route TEXT NOT NULL, 
	arch TEXT NOT NULL, 
	environment TEXT NOT NULL, 
	head TEXT NOT NULL, 
	base TEXT NOT NULL, 
	base_key TEXT NOT NULL, 
	spec JSON NOT NULL, 
	state TEXT NOT NULL, 
	note TEXT NOT NULL, 
	verdict TEXT, 
	result TEXT, 
	crossing TEXT, 
	lease TEXT, 
	setbacks INTEGER NOT NULL, 
	hangs INTEGER NOT NULL, 
	shunned_runner TEXT, 
	shunned_until DATETIME, 
	log_length INTEGER NOT NULL, 
	told TEXT NOT NULL, 
	news_at DATETIME, 
	queued_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	CONSTRAINT pk_gpu_jobs PRIMARY KEY (id)
);
INSERT INTO "gpu_jobs" VALUES('20e30992ed50951f3647','acme/widgets',1,'author',0,'http://127.0.0.1:46043/acme/widgets.git','host','cpu','default','bf9dc6537e907e627f2532159fcd61855d59524a','8968ed32fcdf2f2f7f75fa6ba52474a764d958e4','76085f5141966f4797024b93b5223d922d50f05e657fcf6b9d897d4848f42d10','{"name": "host", "run": "python3 -c pass", "build": null, "timeout_seconds": 1800.0, "build_timeout_seconds": 3600.0, "environment": "default", "env": {}, "result": "exit", "parity": {"against": "reference", "dtype": null, "tolerance": null}, "performance": null, "reruns": 2, "submodules": ["*"], "data": [], "checksums": []}','finished','1 passed.','passed','{"job":"20e30992ed50951f3647","status":"finished","reason":"","identity":{"host":"vm","runner_version":"0.1.0","arch":"cpu","gpu":null,"target_id":null,"partition":null,"driver":null,"toolkit":"CUDA 13.0.88","torch":null,"sandbox":"none","environment":"default","environment_digest":"3cdc1a215cbb2a4e7c83","image":null},"head":{"commit":"bf9dc6537e907e627f2532159fcd61855d59524a","exit_status":0,"completed":true,"seconds":0.215,"fault":null,"tests":[{"id":"host","outcome":"passed","message":""}],"arrays":[],"checksums":{}},"base":null,"base_reused":false,"reruns":[],"moved":{},"measurements":[],"unmeasured":{},"device_seconds":0.0,"reproduce":"(export GRADELINE_RESULTS=\"$(mktemp -d)\" GRADELINE_ARCH=cpu && bash -eo pipefail -c ''python3 -c pass'')"}',NULL,'93a5d31389cab9c3fccf5c408b24750e',0,0,'host-1','2026-12-25 05:03:56.253312',139,'001 No cpu runner serves this repository.',NULL,'2026-12-25 05:03:44.905271','2026-12-25 05:03:47.728080');
INSERT INTO "gpu_jobs" VALUES('2450eab003ff17d306cc','acme/widgets',1,'author',0,'http://127.0.0.1:46043/acme/widgets.git','host','cpu','default','9576dfcf45a69379d94193462b5958731805bb08','8968ed32fcdf2f2f7f75fa6ba52474a764d958e4','76085f5141966f4797024b93b5223d922d50f05e657fcf6b9d897d4848f42d10','{"name": "host", "run": "python3 -c pass", "build": null, "timeout_seconds": 1800.0, "build_timeout_seconds": 3600.0, "environment": "default", "env": {}, "result": "exit", "parity": {"against": "reference", "dtype": null, "tolerance": null}, "performance": null, "reruns": 2, "submodules": ["*"], "data": [], "checksums": []}','finished','1 passed.','passed','{"job":"2450eab003ff17d306cc","status":"finished","reason":"","identity":{"host":"vm","runner_version":"0.1.0","arch":"cpu","gpu":null,"target_id":null,"partition":null,"driver":null,"toolkit":"CUDA 13.0.88","torch":null,"sandbox":"none","environment":"default","environment_digest":"3cdc1a215cbb2a4e7c83","image":null},"head":{"commit":"9576dfcf45a69379d94193462b5958731805bb08","exit_status":0,"completed":true,"seconds":0.207,"fault":null,"tests":[{"id":"host","outcome":"passed","message":""}],"arrays":[],"checksums":{}},"base":null,"base_reused":false,"reruns":[],"moved":{},"measurements":[],"unmeasured":{},"device_seconds":0.0,"reproduce":"(export GRADELINE_RESULTS=\"$(mktemp -d)\" GRADELINE_ARCH=cpu && bash -eo pipefail -c ''python3 -c pass'')"}',NULL,'7144abb8cb10b3644f2c9cbf1e6be708',0,0,'host-1','2026-12-25 05:03:58.851358',139,'101 ',NULL,'2026-12-25 05:03:48.162767','2026-12-25 05:03:49.005512');
CREATE TABLE gpu_leases (
	id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	runner TEXT NOT NULL, 
	status TEXT NOT NULL, 
	phase TEXT NOT NULL, 
	device_seconds DOUBLE NOT NULL, 
	log_start INTEGER NOT NULL, 
	started_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_gpu_leases PRIMARY KEY (id), 
	CONSTRAINT fk_gpu_leases_job FOREIGN KEY(job) REFERENCES gpu_jobs (id) ON DELETE CASCADE
);
INSERT INTO "gpu_leases" VALUES('93a5d31389cab9c3fccf5c408b24750e','20e30992ed50951f3647','host-1','finished','',0.0,0,'2026-12-25 05:03:45.603918','2026-12-25 05:04:45.603918');
INSERT INTO "gpu_leases" VALUES('7144abb8cb10b3644f2c9cbf1e6be708','2450eab003ff17d306cc','host-1','finished','',0.0,0,'2026-12-25 05:03:48.329338','2026-12-25 05:04:48.329338');
CREATE TABLE gpu_logs (
	job TEXT NOT NULL, 
	start INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_gpu_logs PRIMARY KEY (job, start), 
	CONSTRAINT fk_gpu_logs_job FOREIGN KEY(job) REFERENCES gpu_jobs (id) ON DELETE CASCADE
);
INSERT INTO "gpu_logs" VALUES('20e30992ed50951f3647',0,'== fetching the head: bf9dc6537e907e627f2532159fcd61855d59524a
== running the head: python3 -c pass
== the head: exit status 0 after 0.2 s
');
INSERT INTO "gpu_logs" VALUES('2450eab003ff17d306cc',0,'== fetching the head: 9576dfcf45a69379d94193462b5958731805bb08
== running the head: python3 -c pass
== the head: exit status 0 after 0.2 s
');
CREATE TABLE gpu_offers (
	runner TEXT NOT NULL, 
	arch TEXT NOT NULL, 
	request JSON NOT NULL, 
	seen_at DATETIME NOT NULL, 
	CONSTRAINT pk_gpu_offers PRIMARY KEY (runner, arch), 
	CONSTRAINT fk_gpu_offers_runner FOREIGN KEY(runner) REFERENCES gpu_runners (name) ON DELETE CASCADE
);
INSERT INTO "gpu_offers" VALUES('host-1','gfx942','{"protocol": 1, "runner_version": "0.1.0", "arch": "gfx942", "devices": [{"index": 0, "vendor": "amd", "arch": "gfx942", "name": "AMD gfx942", "target_id": "gfx942", "uid": "renderD128-node1", "selector": "0", "partition": null, "nodes": ["/dev/kfd", "/dev/dri/renderD128"]}], "environments": ["default"], "repositories": null, "forks": true, "unavailable": "", "wait_seconds": 20.0}','2026-12-25 05:03:45.576262');
INSERT INTO "gpu_offers" VALUES('host-1','cpu','{"protocol": 1, "runner_version": "0.1.0", "arch": "cpu", "devices": [], "environments": ["default"], "repositories": null, "forks": true, "unavailable": "", "wait_seconds": 20.0}','2026-12-25 05:03:48.877901');
CREATE TABLE gpu_runners (
	name TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	repositories JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_gpu_runners PRIMARY KEY (name), 
	CONSTRAINT uq_gpu_runners_token_hash UNIQUE (token_hash)
);
INSERT INTO "gpu_runners" VALUES('host-1','8d12129de169492dde3459d19a4ca5f7dd1b527f9dd8d1f0e49cabad7f8ae159','["acme/widgets"]','2026-12-25 05:03:44.205800',NULL);
CREATE TABLE marks (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_marks PRIMARY KEY (name)
);
INSERT INTO "marks" VALUES('last-run:_requeue_strays:30','2026-12-25T05:03:43.376953+00:00');
INSERT INTO "marks" VALUES('last-run:_catch_up:900.0','2026-12-25T05:03:43.386904+00:00');
INSERT INTO "marks" VALUES('last-run:_prune:3600.0','2026-12-25T05:03:43.390680+00:00');
INSERT INTO "marks" VALUES('first-start','2026-12-25T05:03:43.408938+00:00');
INSERT INTO "marks" VALUES('deliveries-read','2026-12-25T05:03:43.410518+00:00');
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('7aad292b-b3df-4968-b12a-ce4d77de6960',1,'turn','null',NULL,NULL,1798175024583,1798175027374,'portable_json','gradeline',1798175027000);
INSERT INTO "operation_outputs" VALUES('1ad58505-5e31-4ee4-95e5-da262dd051a5',1,'turn','null',NULL,NULL,1798175027602,1798175027759,'portable_json','gradeline',1798175027000);
INSERT INTO "operation_outputs" VALUES('4a5e4190-1b30-40f5-9d5c-7b4bba41acf5',1,'turn','null',NULL,NULL,1798175027822,1798175027911,'portable_json','gradeline',1798175027000);
INSERT INTO "operation_outputs" VALUES('f9a9d80b-4cb3-4c6b-9b03-8ffba6aeaa09',1,'turn','null',NULL,NULL,1798175027942,1798175028305,'portable_json','gradeline',1798175028000);
INSERT INTO "operation_outputs" VALUES('244aefaa-6780-4915-b535-c6f35a9a29d4',1,'turn','null',NULL,NULL,1798175028873,1798175029035,'portable_json','gradeline',1798175029000);
CREATE TABLE outsider_runs (
	repo TEXT NOT NULL, 
	login TEXT NOT NULL, 
	occasion TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_outsider_runs PRIMARY KEY (repo, login, occasion)
);
CREATE TABLE pull_requests (
	id INTEGER NOT NULL, 
	repo TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	title TEXT NOT NULL, 
	author TEXT NOT NULL, 
	head TEXT, 
	base TEXT, 
	state TEXT NOT NULL, 
	draft BOOLEAN NOT NULL, 
	paused BOOLEAN NOT NULL, 
	asked_head TEXT, 
	status TEXT NOT NULL, 
	error TEXT, 
	outcome TEXT, 
	change_identity TEXT, 
	reads_checks BOOLEAN NOT NULL, 
	reserved_tokens BIGINT NOT NULL, 
	updated_at DATETIME NOT NULL, 
	CONSTRAINT pk_pull_requests PRIMARY KEY (id), 
	CONSTRAINT uq_pull_requests_repo_number UNIQUE (repo, number)
);
INSERT INTO "pull_requests" VALUES(1,'acme/widgets',1,'Add a widget','author','9576dfcf45a69379d94193462b5958731805bb08','main','open',0,0,NULL,'idle',NULL,'PASS','612d8d7252831d621baef1daf551187d5e01faf68d27246c8d7827dda34d645e',0,0,'2026-12-25 05:03:49.012211');
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('BAF7BA88BD3F0002FF43FD6D813CE40A','pull-requests',NULL,16,NULL,NULL,1,1,0.2,1798175023000,1798175023315,'gradeline',1,NULL,NULL,NULL);
CREATE TABLE repositories (
	name TEXT NOT NULL, 
	installation BIGINT, 
	active BOOLEAN NOT NULL, 
	shadow BOOLEAN NOT NULL, 
	first_seen_at DATETIME NOT NULL, 
	CONSTRAINT pk_repositories PRIMARY KEY (name)
);
INSERT INTO "repositories" VALUES('acme/widgets',1,1,0,'2026-12-25 05:03:44.600540');
CREATE TABLE reviews (
	id INTEGER NOT NULL, 
	pull_id INTEGER NOT NULL, 
	head TEXT, 
	outcome TEXT NOT NULL, 
	open_findings INTEGER NOT NULL, 
	model_calls INTEGER NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	cost DOUBLE, 
	first_feedback_seconds DOUBLE, 
	seconds DOUBLE, 
	created_at DATETIME NOT NULL, 
	document BLOB NOT NULL, 
	CONSTRAINT pk_reviews PRIMARY KEY (id), 
	CONSTRAINT fk_reviews_pull_id FOREIGN KEY(pull_id) REFERENCES pull_requests (id) ON DELETE CASCADE
);
INSERT INTO "reviews" VALUES(1,1,'bf9dc6537e907e627f2532159fcd61855d59524a','PASS',2,2,3183,178,NULL,0.525869,2.830351,'2026-12-25 05:03:47.312422',X'789CED576D6FDB3610FE2B8230B40996387A976C201FBCD66B82A5ED90B4D880357029F164B3964455A49C6441FEFBEE28BFA6499A05EDB0017310D824C57B79EEEEB9D3B5ADB22994CC1EB87B76CA14D8033BE9470970DFCB339E7BF817E77198B32865A117C4018BA380F7C304027BCF9E02E37823CDFB3C8B423F86BE1343E4C5B917FA9E1BF65144E42661C8C33E5E667803B565B342288DD77A938671284405BDABB2C043D9EA4C9664C3AFC3B333DC101A4A650FFEB8B6E7D07091D1AD9F87C72778945EE1EFA62D007FC35C70A832BAF89143DA4EC675232AFDD112CAAAA4B65851C80BE003EB8DB4CCB965CE558F0C129A6921AB4E4DCDF414A55C083E01DDABAFF00185B271EBF4F8D5D13B5C92B906ADCFADD474B0A170C7DDB56FCE51266B09C9AA2D0A5A348D00842967850214C0B2991A73B4990C5E6C7E922919807705013AECB9A419D06BA1C9D19F4EDEBEF865748A9B1A2E09853B3C5153C6E5C54AE405137352AB9B166EF6EE43B09418816D08DF4DC1E2622E946CAC925D5929587F42237BD60EABB8E55AA56C60F7C9C8796BE41ABA6E1DA2C8034B4BCD0A9BEC7CAC207F4310288D723C9493C9B6D20F0481D0786C0CBCED181CA1FA750046B87FB5C20913CD6436F007226196DBA158E4B909C5A46E6FE5F2542A4C62595959DD5A3B689FE539E03BFDBE073C74FAA19BFB5110EF0E10C19A29D529FF5725B47D97C1F61A627F1BE2D7A397C7EF5FAF41A654D4185C65FCFB2AB42837171517D5A4737E0624D4F192CC77BC30073F0EB2245CF0CAAACC0C890CEC5C36295AB5CD2C7796A042805B45A876DAF7EC1294629327F14F2E2E291850CA3958426F46D01E7C93F8A18750304D305172AB763241488DFC2EA0AA4D3F01A563B76C608205A5CC030B98B750A70CEE90CD83388B1C1EA70E0F22CF093691F556C87652B7D8E6CBAA5A612A6BA8B610BD8F8E96D82D92F209987D858ABE1B6C190B230E5E10F1CCE569F45F83ED41E2FDE6A89DAFB8E4BA238D3B190505E1F040261167E29235193993194E2594E8AC23497BA5756965DD005CE24C82C4D16D2042CBB3BC60B3AB85333351D7CBFD39AB849A2E572530D536CB1531B83671BAC660561534630C5CE7A4EDF4DC9E73DB422D65311344792FDEBF1C5AAEDF737A4942A663CF4D255144252B33EB5473D1C8AA440DA6D673D6167A7B7FCC05818EC77E8629C67012CBD2D46301C459E23F696C432F08BF2B3D95956FED67868F89AA64958B89F113141932B01149CC034C84AACB91CDDED440DD48DE9AEEB60397B56CB4F5EA74F8727472FC66343E1D9DBD3F797776F8C1FE61A79C6145D4D63EDFFD606F3C323C7D717448DDF0D9330BC7D5A9B50FD2AA458D308882EC7A7ECBC6E734A94C65C1D5D834E8FBB3ACED0AE7BAABB67186A4AD0C4788AA6EF558CB19504FF5DDC43793EAE6A61B2784855AA4B5A9825AA2932C2BE1A0AB2882AB6ACB141AC3D66D5350B66A5D0F0E0E5C2FC68063660C82C809FC835BD78C45A69D529933B19F4D9946CB6740AD945C1F9BD4DA6851DB6D5261C57523C1B53D249E290CC1E5A280FBC78425B530CE4DD12088E3EEB9AE74BB7DA283C6742FFCED902A3D661D6F1828CE6940483BF3CF5723FE78B9777D432C63E69D4EAAE9A9CDA2DE37DB74C7840CBB1AFE2388A49629E3F71B0034C5C20E8EEDF682124D28D5AE4422EB1AF0BE1804C836916B359EB07A8D956C1B93A0682755D3C077169FC4CC420D68D1ACEB1EA76153E70F62496F56E33BF6D74461D36B15CFB99BA59032607E577484FFA9FB23ADBAA2A68DDF3E8D7E1F9D55A13E4620C2A3B74426553695849A3D349FC343BB9B8600339FCC432D66CA713C27EC4751ECB12476FCD4002B391900018B9813C67110F7532FA5AE9436249798A2EFB8FD8825989D7E0E5164AF5E161D2F82C8CFD23EE020E0426E38A12C8531F40E650B50D55D0A6F16996EB2143B217E7D6E97DDC30E130735C42EBE8F265E1C27DBB332F4B99363787D3F71C00B334AE00CAB8508C8E0A32EBAACA27ED262043A02FDFFB5E8EFBC9B62B74122E91C7BD4A4F13DA632D5D6D437568D7A3D493C3C77AC66A7C7CD2184F977F3F12B23D43FE522F11F8E0226BA37F4F90BB24EC033');
INSERT INTO "reviews" VALUES(2,1,'9576dfcf45a69379d94193462b5958731805bb08','PASS',1,1,1636,46,NULL,0.263494,0.372803,'2026-12-25 05:03:48.276626',X'789CD557FB6FDB3610FE57046168132C71F47E18C80F5E9BB5C1D26E485A6CC31AB89478B2194BA22A5279CCC8FFBE3BCACF34CD82A0013607814D52BCC77777DF9DE6B6CAA750317BE8EED91953600FED248D12E0BE57E4BCF0F02F2EE2B06051C6422F88031647014FC304027BCF9E02E378230DE388177911842C4AFD38E569E0A67E107959884FC6BE9B3861963909DE406DF9AC144AE3B5C1A4651C4A51C3E0A62AF150763A9715D9F0DBE8EC0C3784864AD9C3BFE6F625B45CE474EBE7D1F1091E6537F8BBED4AC0DF702938D4395DFCCC21EB26E3A615B5FE6C0965D5525BAC2CE515F0A1F55E5AE6DC32E76A400609CDB49075AFA6617A8A52AE049F801E3437F88042D9B8757AFCE6ED075C92B906AD2F9DD474B0A170C7DDB56FCF5126EB08C9BA2B4B5AB4AD0084A960A50214C0F2991A73B4990C5E6C5EC88C0CC0BB82001D0D5CD20CE8B5D0E4E84F27BFBEFAE5E81437355C130AF778A2A68CCBAB95C82B262E49AD6E3BB8DDFB168295C4086C43F8610A16179742C9D6AAD88D9581F537B4F2E960796BB05ABA6E1D5AAE756069A959F9005E64F863E1F2B6E17A8BFAD7581DE1FECDCA25CC099384C01F00CD2CB7515BA4A4416DD27477D26E2A15E69BACADBCE9AC1DB4CFF282D00196398E5F146ECC7D27CAF3DD217ADE30A57AE5FFA9DCB3EF33D85E43EC6F43FCEEE8F5F1C7776B90296B3428AD8C7FFF0A2DCA2D44CD453DE99D9F010975BC24F71D2F2CC08F833C091714B0AA0853EF43BB906D86566D93C0BDD5A210E04E11AABDF63DBB02A5D8E4495451886B0A0654F2122CA13723680FBF4BFCD0432899269828B955379920A4467E1F50D5651740E9D82F5B98B4E88F796001F316EA94C13DB24510E791C3E3CCE1C8CB4EB089ACB742B697BA450C5F57D50A53D940BD85E803CC61B05B24E513307B98429E0FB69C8511072F8878EEF22CFA2EB0A16A59DE4DC6E783CEDF800E5141E43C442E975DAD9F01B9F3159FCC7BE2B897555010F67A3289781397ACCDC999DCF02A2145673D51DA2BAD4B2B9B16E01A4708248F7E03115A9E15259BDD2C9C9989A659EE5FB25AA8E9725501535DBB5C118B6B13AB3906B4AEA11D63F07A276D67E00E9CBB166A29CB9920DA7BF5F1F5C872FD81334868BC51ACE699249AA8656D4693FA52B4B2AE5083A9F78275A5DEDE1F7341A0E3B19F639A31CF0DF32CF35800719EF84F9AB2D00BC2EF464F65ED5BFBB9E164A22B59176262FC0445860C6D4412F30013A1EE7364B33FB5D0B49277A6C3EDC075235B6DBD391DBD3E3A397E7F343E3D3AFB78F2E1ECF093FDC34E35C3AA68AC7DBEFBC9DE786474FAEAED2175C4172F2C9C2EA7D63E48AB110DC2204AB2EBE51D1B5FEE92BFB2E46A6C9AF4B7B3ACEB0B67DE57DC3847E256865B45DD747AACE50CA8AFBA911F99C172733388080AB5C86A53048D441F595EC1415F508456DD5519B44668D79694AC5A37C38303D78B31DE981828C809FC833BD78C41A6A3124132B19F4F9946C36740DD943C1F9BCCDAE852DB9D5261C1F553C1DC1E11D59486E30A51C2B7278525BB30CE4DCD2086E3FEB9BE72FB7D6283D63430FCED902A3D663D6D1828CE6946C87AF3CF5703F978B937BF25923123CF7C99965991F23C0AFD18522786C88B0B2FF43187537C7F88DC240C39A6A717300214AE7AB92B0A4490BEA2D8F3DBC5B0D02E68647302E8499661C3C47F0C0EC962CAE0F91E005DB47038C04E7E45F92B94EA56F48C846E82F2D58C413E8B42ABF18435EB18C8AE35798FFE53910E7D67F149CC98D58216ED9A4E2AD91AFA783046F47E35BE677FCD3F363859CE532781287279CC8ABE9629AEA7EE8FC4053D57D0C6EF17477F1C9DD5A13E163FFDF9E662441C55E75349A8D923F3393CB4FB410BB0A0C83CD4620628C773C2348A628F25B1E3670658C98D01018B9813C67110A7999751C3CB5A924B914E1D378D588259EF1768A1BD7A6574BC08223FCF52C019C385C2504D550963685404459C3A29389117E545B638449FD57D0A6F171564B21F9B2C7E7DE9964DC90E130735C42EBE95265E1C27DB6378CAD2CC4D524853E03C7689B7558E5548BC66F051577D56519BEA30023D2FFF0F5F8E1EF73289FD06B9A437E851B3C673CC66AA6BA873AC5AF57A967878F2584D508F9B440C77212519D76FE9F30F42395B9C');
CREATE TABLE spending (
	repo TEXT NOT NULL, 
	day DATE NOT NULL, 
	model_calls INTEGER NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	cost DOUBLE NOT NULL, 
	CONSTRAINT pk_spending PRIMARY KEY (repo, day)
);
INSERT INTO "spending" VALUES('acme/widgets','2026-12-25',3,4819,224,0.0);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE web_sessions (
	id TEXT NOT NULL, 
	login TEXT, 
	sealed TEXT NOT NULL, 
	access JSON NOT NULL, 
	checked_at DATETIME, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_web_sessions PRIMARY KEY (id)
);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	host TEXT NOT NULL, 
	version TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	beats BIGINT NOT NULL, 
	seen_at DATETIME NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('7aad292b-b3df-4968-b12a-ce4d77de6960','{"namedArgs":{},"positionalArgs":["acme/widgets","1","7aad292b-b3df-4968-b12a-ce4d77de6960"]}',1798175024000);
INSERT INTO "workflow_input" VALUES('1ad58505-5e31-4ee4-95e5-da262dd051a5','{"namedArgs":{},"positionalArgs":["acme/widgets","1","1ad58505-5e31-4ee4-95e5-da262dd051a5"]}',1798175026000);
INSERT INTO "workflow_input" VALUES('4a5e4190-1b30-40f5-9d5c-7b4bba41acf5','{"namedArgs":{},"positionalArgs":["acme/widgets","1","4a5e4190-1b30-40f5-9d5c-7b4bba41acf5"]}',1798175027000);
INSERT INTO "workflow_input" VALUES('f9a9d80b-4cb3-4c6b-9b03-8ffba6aeaa09','{"namedArgs":{},"positionalArgs":["acme/widgets","1","f9a9d80b-4cb3-4c6b-9b03-8ffba6aeaa09"]}',1798175027000);
INSERT INTO "workflow_input" VALUES('244aefaa-6780-4915-b535-c6f35a9a29d4','{"namedArgs":{},"positionalArgs":["acme/widgets","1","244aefaa-6780-4915-b535-c6f35a9a29d4"]}',1798175028000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('7aad292b-b3df-4968-b12a-ce4d77de6960','null',NULL,1798175027000);
INSERT INTO "workflow_output" VALUES('1ad58505-5e31-4ee4-95e5-da262dd051a5','null',NULL,1798175027000);
INSERT INTO "workflow_output" VALUES('4a5e4190-1b30-40f5-9d5c-7b4bba41acf5','null',NULL,1798175027000);
INSERT INTO "workflow_output" VALUES('f9a9d80b-4cb3-4c6b-9b03-8ffba6aeaa09','null',NULL,1798175028000);
INSERT INTO "workflow_output" VALUES('244aefaa-6780-4915-b535-c6f35a9a29d4','null',NULL,1798175029000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('7aad292b-b3df-4968-b12a-ce4d77de6960','SUCCESS','take_turn',NULL,NULL,NULL,NULL,NULL,NULL,'vm-4954274b',1798175024000,1798175027000,'1',NULL,NULL,NULL,1,'pull-requests',NULL,NULL,NULL,1798175024000,NULL,0,'acme/widgets#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798175027000,'null',NULL,NULL,0,'gradeline','eb4da4e4-5d4d-4b6e-8750-168e9e6119dc',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('1ad58505-5e31-4ee4-95e5-da262dd051a5','SUCCESS','take_turn',NULL,NULL,NULL,NULL,NULL,NULL,'vm-4954274b',1798175026000,1798175027000,'1',NULL,NULL,NULL,1,'pull-requests',NULL,NULL,NULL,1798175027000,NULL,0,'acme/widgets#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798175027000,'null',NULL,NULL,0,'gradeline','64d37a45-12f3-4d75-9222-37ff9dd4fdb7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('4a5e4190-1b30-40f5-9d5c-7b4bba41acf5','SUCCESS','take_turn',NULL,NULL,NULL,NULL,NULL,NULL,'vm-4954274b',1798175027000,1798175027000,'1',NULL,NULL,NULL,1,'pull-requests',NULL,NULL,NULL,1798175027000,NULL,0,'acme/widgets#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798175027000,'null',NULL,NULL,0,'gradeline','c15f9a51-5285-4bd5-b8be-93405b7cc70d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('f9a9d80b-4cb3-4c6b-9b03-8ffba6aeaa09','SUCCESS','take_turn',NULL,NULL,NULL,NULL,NULL,NULL,'vm-4954274b',1798175027000,1798175028000,'1',NULL,NULL,NULL,1,'pull-requests',NULL,NULL,NULL,1798175027000,NULL,0,'acme/widgets#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798175028000,'null',NULL,NULL,0,'gradeline','814c3aec-27c7-455f-80f1-a654258842f5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('244aefaa-6780-4915-b535-c6f35a9a29d4','SUCCESS','take_turn',NULL,NULL,NULL,NULL,NULL,NULL,'vm-4954274b',1798175028000,1798175029000,'1',NULL,NULL,NULL,1,'pull-requests',NULL,NULL,NULL,1798175028000,NULL,0,'acme/widgets#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798175029000,'null',NULL,NULL,0,'gradeline','21c3db2e-03c0-48e9-bd1b-7d76c204bb3a',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_events_done_at_repo_subject ON events (done_at, repo, subject);
CREATE INDEX ix_pull_requests_head ON pull_requests (head);
CREATE INDEX ix_pull_requests_repo_change_identity ON pull_requests (repo, change_identity);
CREATE INDEX ix_pull_requests_updated_at ON pull_requests (updated_at);
CREATE INDEX ix_reviews_created_at ON reviews (created_at);
CREATE INDEX ix_reviews_pull_id ON reviews (pull_id);
CREATE INDEX ix_gpu_jobs_news_at ON gpu_jobs (news_at);
CREATE INDEX ix_gpu_jobs_repo_number ON gpu_jobs (repo, number);
CREATE INDEX ix_gpu_jobs_state ON gpu_jobs (state);
CREATE INDEX ix_gpu_leases_job ON gpu_leases (job);
CREATE INDEX ix_gpu_leases_started_at ON gpu_leases (started_at);
CREATE INDEX ix_gpu_leases_status ON gpu_leases (status);
CREATE INDEX ix_web_sessions_expires_at ON web_sessions (expires_at);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
