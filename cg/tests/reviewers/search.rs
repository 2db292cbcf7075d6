//! `web_search`, in the real programs.

use crate::support::programs::world_with;
use crate::support::server::Server;
use crate::support::write;
use crate::{assert_blocks, block};

#[test]
fn only_the_user_can_let_a_reviewer_search_the_web() {
    for (reviewer, tool) in [("codex", "web_search"), ("claude", "WebSearch")] {
        let server = Server::saying([block()]);
        let Some(world) = world_with(&[reviewer], &server) else { return };
        let is_offered = || {
            assert_blocks(&world, reviewer, reviewer);
            server.requests().pop().unwrap().body["tools"].to_string().contains(&format!("\"{tool}\""))
        };
        write(&world.project.join(".correctionguy.toml"), "web_search = true");
        world.config("codex.model = 'any'");
        assert!(!is_offered(), "{reviewer}");
        world.config("codex.model = 'any'\nweb_search = true");
        assert!(is_offered(), "{reviewer}");
    }
}
