"""GPU runners, their jobs, leases, logs and arrays."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "gpu_approvals",
        sa.Column("repo", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("head", sa.Text(), nullable=False),
        sa.Column("approved_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("repo", "number", "head", name="pk_gpu_approvals"),
    )
    op.create_table(
        "gpu_base_runs",
        sa.Column("repo", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("known", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("repo", "key", name="pk_gpu_base_runs"),
    )
    op.create_table(
        "gpu_jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("repo", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("fork", sa.Boolean(), nullable=False),
        sa.Column("clone_url", sa.Text(), nullable=False),
        sa.Column("route", sa.Text(), nullable=False),
        sa.Column("arch", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("head", sa.Text(), nullable=False),
        sa.Column("base", sa.Text(), nullable=False),
        sa.Column("base_key", sa.Text(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("crossing", sa.Text(), nullable=True),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("setbacks", sa.Integer(), nullable=False),
        sa.Column("hangs", sa.Integer(), nullable=False),
        sa.Column("shunned_runner", sa.Text(), nullable=True),
        sa.Column("shunned_until", sa.DateTime(), nullable=True),
        sa.Column("log_length", sa.Integer(), nullable=False),
        sa.Column("told", sa.Text(), nullable=False),
        sa.Column("news_at", sa.DateTime(), nullable=True),
        sa.Column("queued_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_gpu_jobs"),
    )
    op.create_index("ix_gpu_jobs_news_at", "gpu_jobs", ["news_at"])
    op.create_index("ix_gpu_jobs_repo_number", "gpu_jobs", ["repo", "number"])
    op.create_index("ix_gpu_jobs_state", "gpu_jobs", ["state"])
    op.create_table(
        "gpu_runners",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("repositories", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revoked_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("name", name="pk_gpu_runners"),
        sa.UniqueConstraint("token_hash", name="uq_gpu_runners_token_hash"),
    )
    op.create_table(
        "gpu_arrays",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["gpu_jobs.id"], name="fk_gpu_arrays_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", "digest", "part", name="pk_gpu_arrays"),
    )
    op.create_table(
        "gpu_leases",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("runner", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("phase", sa.Text(), nullable=False),
        sa.Column("device_seconds", sa.Double(), nullable=False),
        sa.Column("log_start", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["gpu_jobs.id"], name="fk_gpu_leases_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_gpu_leases"),
    )
    op.create_index("ix_gpu_leases_job", "gpu_leases", ["job"])
    op.create_index("ix_gpu_leases_started_at", "gpu_leases", ["started_at"])
    op.create_index("ix_gpu_leases_status", "gpu_leases", ["status"])
    op.create_table(
        "gpu_logs",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job"], ["gpu_jobs.id"], name="fk_gpu_logs_job", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job", "start", name="pk_gpu_logs"),
    )
    op.create_table(
        "gpu_offers",
        sa.Column("runner", sa.Text(), nullable=False),
        sa.Column("arch", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["runner"], ["gpu_runners.name"], name="fk_gpu_offers_runner", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("runner", "arch", name="pk_gpu_offers"),
    )
