# Keeps the model in step with a store under a size limit, where the store has a choice.

namespace eval steps {
  proc has_exact_lru {} {
    expr {[model::is_limited] && $model::store(evicts)}
  }

  proc has_sampled_lru {} {
    expr {[model::is_limited] && !$model::store(evicts)}
  }

  # Nothing says in which order a restore uses its keys, or whether a read, or a renew that
  # moves no deadline, is still a use once rolled back. Reading every key settles it.
  proc settle_recency {} {
    if {![has_exact_lru]} return
    set now [times::present]
    foreach key [shuffle [model::live_keys $now]] {
      sql "SELECT [call get $key [times::instant $now]] IS NULL"
      model::use $key
    }
  }

  # With several connections the victims come from a sample. Whichever they were, the limits must
  # hold again, and one victim fewer must not have been enough: so expired keys went first.
  proc follow_evictions {} {
    if {![has_sampled_lru]} return
    set before [model::contents]
    if {[model::fits $before]} return
    connections::observe {set kept [sql "SELECT [data::literal key] FROM [store]"]}
    set victims [dict remove $before {*}$kept]
    set after [dict remove $before {*}[dict keys $victims]]
    if {[dict size $after] != [llength $kept] || ![model::fits $after]} {
      throw DISAGREE "of [dict keys $before], the store keeps $kept, which is over its limit"
    }
    set needed [lmap {key value} $victims {
      model::evict $key
      expr {![model::fits [dict replace $after $key $value]]}
    }]
    if {1 ni $needed} {throw DISAGREE "the store evicted [dict keys $victims], more than it had to"}
  }
}
