# Keeps the model in step with a store under a size limit, where the store has a choice.

namespace eval steps {
  # Nothing says in which order a restore, a rewind or a first limit uses its keys. Reading every
  # key settles it, and a write that does nothing else passes the reads on.
  proc settle_recency {} {
    if {![model::is_limited]} return
    set now [times::present]
    foreach key [shuffle [model::live_keys $now]] {
      sql "SELECT [call get $key [times::now $now]] IS NULL"
      model::touch $key $now
    }
    set never [connections::end_of_time]
    expect "SELECT [call drop_backup $never]" {model::drop_backups Inf Inf}
  }

  # In temp a use belongs to the version that was read, and so may be rolled back with it.
  proc settle_after_rollback {} {
    if {[connections::setup place] eq "temp" && [model::has_read_undone_version]} settle_recency
  }
}
